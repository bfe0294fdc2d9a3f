package io.katib4j.internal.workers;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Address;
import io.katib4j.internal.Log;
import io.katib4j.internal.Threads;
import io.katib4j.internal.trial.ExitCodes;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A worker of rank 1 or more. It does as rank 0 says, and ends when that is gone. */
public final class Follower implements WorkerGroup {
  private final Rendezvous rendezvous;
  private final int rank;
  private final ExitCodes.Ending ending;
  private final UnfinishedWorkers unfinished;
  private final CompletableFuture<String> verdict = new CompletableFuture<>();
  private volatile List<String> peers = List.of();
  private volatile @Nullable Link link;
  private volatile boolean closed;
  private String attemptId = "";
  private long asked;

  /** How often rank 0 has been told to go on, which is always before it is told to stop. */
  private long goOns;

  private boolean stopped;
  private boolean answersEnded;

  public Follower(Rendezvous rendezvous, int rank, ExitCodes.Ending ending) {
    this.rendezvous = rendezvous;
    this.rank = rank;
    this.ending = ending;
    this.unfinished = new UnfinishedWorkers(rendezvous.size);
  }

  /**
   * Waits until all workers have met, and returns the attempt's number; or 0 if the trial is over.
   *
   * @param failures how many pods of this rank have failed
   */
  public int join(int failures) throws InterruptedException {
    while (true) {
      String awaited = "rank 0 to start";
      try (ServerSocket reserved = Link.listen(rendezvous.host)) {
        String notice = rendezvous.read();
        if (Rendezvous.DONE.equals(notice)) {
          return 0;
        }
        if (!notice.isEmpty()) {
          String[] parts = notice.split(" ", 2);
          awaited = "rank 0 at " + parts[1];
          return enter(
              Address.parse(parts[1]),
              parts[0] + " " + rank + " " + Link.address(reserved) + " " + failures);
        }
      } catch (IOException e) {
        // The notice may be of an earlier attempt.
        awaited += " (" + e + ")";
      }
      rendezvous.keepWaiting(awaited);
    }
  }

  /** Returns what the host knows the attempt by, once it has been joined. */
  public String attemptId() {
    return attemptId;
  }

  @Override
  public int rank() {
    return rank;
  }

  @Override
  public List<String> peers() {
    return peers;
  }

  @Override
  public synchronized boolean agree(BooleanSupplier rule) {
    long call = ++asked;
    long since = rendezvous.clock.nanos();
    try {
      while (call > goOns && !answersEnded) {
        SECONDS.timedWait(this, WaitForWorkers.REMINDER_SECONDS);
        if (rendezvous.clock.nanos() - since >= SECONDS.toNanos(WaitForWorkers.REMINDER_SECONDS)) {
          since = rendezvous.clock.nanos();
          Log.alert(
              "Rank "
                  + rank
                  + " waits for rank 0 to make call "
                  + call
                  + " of shouldStop(). Every rank must call it at the same steps.");
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return true;
    }
    return call > goOns && stopped;
  }

  @Override
  public @Nullable String finish(@Nullable String failure) {
    requireNonNull(link).send(Link.Kind.FINISHED, failure == null ? "" : failure);
    return WaitForWorkers.await(
        verdict, () -> "Rank " + rank + " has finished, and waits for the others.");
  }

  @Override
  public String describeUnfinished() {
    return unfinished.describe();
  }

  @Override
  public void close() {
    closed = true;
    Link open = link;
    if (open != null) {
      open.close();
    }
  }

  private int enter(Address leader, String hello) throws IOException {
    Socket socket = new Socket();
    try {
      socket.connect(new InetSocketAddress(leader.host(), leader.port()), Link.CONNECT_MILLIS);
      Link opened = new Link(socket);
      link = opened;
      opened.send(Link.Kind.HELLO, hello);
      opened.keepAlive();
      List<String> all = new ArrayList<>();
      Link.Message message = opened.read();
      for (; message.kind == Link.Kind.PEER; message = opened.read()) {
        all.add(message.text);
      }
      if (message.kind != Link.Kind.START) {
        throw new IOException("it gave up before the start");
      }
      peers = List.copyOf(all);
      Threads.daemon("katib4j-workers", () -> listen(opened));
      String[] attempt = message.text.split(" ", 2);
      attemptId = attempt[1];
      return Integer.parseInt(attempt[0]);
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  private void listen(Link from) {
    String failure;
    try {
      Link.Message message = from.read();
      for (; message.kind != Link.Kind.VERDICT; message = from.read()) {
        if (message.kind == Link.Kind.RETURNED) {
          unfinished.remove(Integer.parseInt(message.text));
        } else {
          answer(message.kind == Link.Kind.FINISHED, Boolean.parseBoolean(message.text));
        }
      }
      failure = message.text;
    } catch (IOException e) {
      failure = "Rank 0 ended or cannot be reached, so the others end too.";
    }
    if (!failure.isEmpty() && !closed) {
      ending.end(ExitCodes.FOLLOWED, failure);
    }
    answer(true, !failure.isEmpty());
    verdict.complete(failure);
  }

  private synchronized void answer(boolean last, boolean stop) {
    stopped |= stop;
    answersEnded |= last || stop;
    if (!answersEnded) {
      goOns++;
    }
    notifyAll();
  }
}
