package io.katib4j.internal.workers;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.katib4j.internal.Threads;
import io.katib4j.internal.trial.ExitCodes;
import java.io.IOException;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Rank 0. It gathers the others, answers for them, and gives the one verdict on an attempt. */
public final class Leader implements WorkerGroup {
  /**
   * One worker's end makes the others' collectives throw. So a verdict waits this long, to tell a
   * death from its echoes and to give every rank's exception.
   */
  private static final long ECHO_MILLIS = 1_000;

  private static final int VERDICT_CHARACTERS = 3_600;

  private final Rendezvous rendezvous;
  private final ExitCodes.Ending ending;
  private final UnfinishedWorkers unfinished;
  private final Map<Integer, Seat> seats = new TreeMap<>();
  private final Map<Integer, String> failures = new LinkedHashMap<>();
  private final Set<Integer> finished = new HashSet<>();
  private final CompletableFuture<String> verdict = new CompletableFuture<>();
  private List<String> peers = List.of();
  private @Nullable String lost;
  private boolean started;
  private boolean judging;
  private volatile boolean closed;

  public Leader(Rendezvous rendezvous, ExitCodes.Ending ending) {
    this.rendezvous = rendezvous;
    this.ending = ending;
    this.unfinished = new UnfinishedWorkers(rendezvous.size);
  }

  /** Waits for every worker, and returns the sum of the failures that their Job has counted. */
  public int gather() throws IOException, InterruptedException {
    String token = UUID.randomUUID().toString();
    try (ServerSocket door = Link.listen(rendezvous.host);
        ServerSocket reserved = Link.listen(rendezvous.host)) {
      Threads.daemon("katib4j-workers-door", () -> admit(door, token));
      for (List<Integer> absent = seal(reserved); !absent.isEmpty(); absent = seal(reserved)) {
        String awaited = "the ranks " + absent;
        try {
          // Each time, since a host that starts anew has forgotten it.
          rendezvous.post(token + " " + Link.address(door));
        } catch (IOException e) {
          awaited =
              "the experiment's host, to tell the others its address (" + e.getMessage() + ")";
        }
        rendezvous.keepWaiting(awaited);
      }
    } finally {
      dismissUnlessStarted();
    }
    return seats().stream().mapToInt(seat -> seat.failures).sum();
  }

  /** Lets the others run, in the attempt of that number and id. */
  public void start(int attempt, String id) {
    peers().forEach(peer -> tellAll(Link.Kind.PEER, peer));
    tellAll(Link.Kind.START, attempt + " " + id);
  }

  @Override
  public int rank() {
    return 0;
  }

  @Override
  public synchronized List<String> peers() {
    return peers;
  }

  @Override
  public boolean agree(BooleanSupplier rule) {
    boolean stop = rule.getAsBoolean();
    tellAll(Link.Kind.ANSWER, Boolean.toString(stop));
    return stop;
  }

  @Override
  public @Nullable String finish(@Nullable String failure) {
    if (failure == null) {
      tellAll(Link.Kind.FINISHED, "");
    }
    note(0, failure == null ? "" : failure);
    return WaitForWorkers.await(
        verdict,
        () ->
            "Rank 0 has finished, and waits for the ranks "
                + unfinished()
                + " to return from the objective.");
  }

  @Override
  public String describeUnfinished() {
    return unfinished.describe();
  }

  @Override
  public void close() {
    closed = true;
    seats().forEach(seat -> seat.link.close());
    verdict.complete("The trial was ended.");
  }

  /** Returns the ranks that are missing. If none is, the group is now fixed. */
  private synchronized List<Integer> seal(ServerSocket reserved) {
    List<Integer> absent = absent();
    if (absent.isEmpty()) {
      List<String> all = new ArrayList<>(List.of(Link.address(reserved)));
      seats.values().forEach(seat -> all.add(seat.address));
      peers = List.copyOf(all);
      started = true;
    }
    return absent;
  }

  /** Workers that have a seat wait with no limit of their own, so they must hear of giving up. */
  private synchronized void dismissUnlessStarted() {
    if (!started) {
      close();
    }
  }

  synchronized List<Integer> absent() {
    return ranksBut(seats.keySet());
  }

  private synchronized List<Integer> unfinished() {
    return ranksBut(finished);
  }

  private List<Integer> ranksBut(Set<Integer> known) {
    return IntStream.range(1, rendezvous.size)
        .boxed()
        .filter(rank -> !known.contains(rank))
        .collect(Collectors.toList());
  }

  private void admit(ServerSocket door, String token) {
    try {
      while (true) {
        Link link = new Link(door.accept());
        Threads.daemon("katib4j-workers", () -> listen(link, token));
      }
    } catch (IOException e) {
      // The door closes once all are in.
    }
  }

  private void listen(Link link, String token) {
    int rank = 0;
    try {
      String[] hello = link.read().text.split(" ", 4);
      if (hello[0].equals(token)) {
        rank = Integer.parseInt(hello[1]);
        link.keepAlive();
        if (seat(rank, new Seat(link, hello[2], Integer.parseInt(hello[3])))) {
          while (true) {
            note(rank, link.read().text);
          }
        }
      }
    } catch (IOException e) {
      lose(rank, link);
    } finally {
      link.close();
    }
  }

  private synchronized boolean seat(int rank, Seat seat) {
    // A door that is closing may still let one in.
    boolean open = !started && !closed;
    if (open) {
      seats.put(rank, seat);
    }
    return open;
  }

  private synchronized void lose(int rank, Link link) {
    Seat seat = seats.get(rank);
    if (seat == null || seat.link != link) {
      return;
    }
    if (!started) {
      seats.remove(rank);
    } else if (lost == null) {
      lost = "Rank " + rank + " ended or cannot be reached, so the others end too.";
      judgeSoon();
    }
  }

  private synchronized void note(int rank, String failure) {
    finished.add(rank);
    unfinished.remove(rank);
    tellAll(Link.Kind.RETURNED, Integer.toString(rank));
    if (!failure.isEmpty()) {
      failures.put(rank, failure);
    }
    if (!failure.isEmpty() || finished.size() == rendezvous.size) {
      judgeSoon();
    }
    notifyAll();
  }

  private void judgeSoon() {
    if (!judging) {
      judging = true;
      Threads.daemon("katib4j-workers-verdict", this::judge);
    }
  }

  private void judge() {
    int code;
    String reason;
    synchronized (this) {
      long until = rendezvous.clock.nanos() + MILLISECONDS.toNanos(ECHO_MILLIS);
      while (lost == null
          && finished.size() < rendezvous.size
          && until - rendezvous.clock.nanos() > 0) {
        rendezvous.clock.pause(this, until - rendezvous.clock.nanos());
      }
      code = lost != null ? ExitCodes.FOLLOWED : ExitCodes.FAILED;
      reason = lost != null ? lost : joined();
    }
    if (closed) {
      return;
    }
    if (reason.isEmpty()) {
      try {
        rendezvous.post(Rendezvous.DONE);
      } catch (IOException e) {
        // It matters only to a pod that is evicted within the next moment.
      }
    }
    tellAll(Link.Kind.VERDICT, reason);
    if (!reason.isEmpty()) {
      ending.end(code, reason);
    }
    verdict.complete(reason);
  }

  /** Returns the first few failures, cut so that each has room in a pod's termination message. */
  private String joined() {
    int shown = Math.min(4, failures.size());
    return failures.entrySet().stream()
        .limit(shown)
        .map(each -> "Rank " + each.getKey() + ": " + each.getValue())
        .map(text -> text.substring(0, Math.min(text.length(), VERDICT_CHARACTERS / shown)))
        .collect(Collectors.joining("\n"));
  }

  private void tellAll(Link.Kind kind, String text) {
    seats().forEach(seat -> seat.link.send(kind, text));
  }

  private synchronized List<Seat> seats() {
    return new ArrayList<>(seats.values());
  }

  private static final class Seat {
    final Link link;
    final String address;
    final int failures;

    Seat(Link link, String address, int failures) {
      this.link = link;
      this.address = address;
      this.failures = failures;
    }
  }
}
