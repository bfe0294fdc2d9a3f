package io.katib4j.tune.internal.porter;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Address;
import io.katib4j.internal.Settings;
import io.katib4j.internal.channel.Assignment;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.HostServer;
import io.katib4j.internal.channel.Parent;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.trial.ChildProcesses;
import io.katib4j.internal.trial.ExitCodes;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.run.Deaths;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The parent of a trial's JVM, on a laptop and in a pod. It answers that one's calls, keeps its
 * output, ends it and all that it started, and explains its death.
 */
public final class Supervisor implements Parent {
  /** How long a JVM that is to exit has for its shutdown hooks. */
  public static final Duration GRACE = Duration.ofSeconds(3);

  private static final long LEAST_PAUSE = MICROSECONDS.toNanos(50);
  private static final long MOST_PAUSE = MILLISECONDS.toNanos(10);

  /** So many reads empty any pipe. */
  private static final int LAST_READS = 64;

  private final Process process;
  private final HostServer door;
  private final long outputLimit;
  private final Instant started;
  private final String mark = UUID.randomUUID().toString();
  private final Semaphore news = new Semaphore(0);
  private final Set<ProcessHandle> descendants = ConcurrentHashMap.newKeySet();
  private final byte[] buffer = new byte[1 << 16];
  private volatile Turn turn;
  private volatile int given = 1;
  private volatile int done;
  private volatile FileService.@Nullable Ending told;
  private volatile long objectiveMillis = -1;
  private volatile @Nullable String endedBecause;
  private volatile long killNanos;
  private volatile boolean stopping;
  private volatile boolean dismissed;
  private volatile boolean gone;

  /** Starts a JVM. A trial that prints more than {@code outputLimit} bytes is ended. */
  public Supervisor(ProcessBuilder command, long outputLimit, Turn first) throws IOException {
    this.outputLimit = outputLimit;
    this.turn = first;
    this.door =
        new HostServer(
            new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0),
            socket -> Wire.serve(socket, mark, turn.host, this));
    Map<String, String> env = command.environment();
    env.put(ChildProcesses.MARK_VARIABLE, mark);
    env.put(TrialPlan.CHANNEL_VARIABLE, Address.LOOPBACK + ":" + door.port());
    env.put(TrialPlan.PARENT_VARIABLE, Long.toString(ProcessHandle.current().pid()));
    // For the programs that the trial starts. A reused JVM would give them its first trial's.
    env.compute(
        Settings.TRIAL_NAME,
        (name, old) -> first.assignment.reused ? null : first.assignment.trial);
    try {
      this.process = command.redirectErrorStream(true).start();
    } catch (IOException e) {
      door.close();
      throw e;
    }
    this.started = ChildProcesses.start(process.toHandle());
    process.getOutputStream().close();
    var unused = process.onExit().thenRun(news::release);
  }

  /** Gives another trial to a JVM that {@link #isReady}. */
  public void assign(Turn next) {
    readRest();
    synchronized (this) {
      turn = next;
      given++;
      notifyAll();
    }
  }

  /** Waits for the trial to end. Only a JVM that is ready for another lives on. */
  public FileService.Ending await() throws InterruptedException {
    try {
      follow(() -> done == given && endedBecause == null);
    } finally {
      if (!isReady()) {
        close();
      }
      readRest();
    }
    String because = endedBecause;
    FileService.Ending said = told;
    if (because != null) {
      return new FileService.Ending(
          said != null && said.exit() == ExitCodes.FOLLOWED ? ExitCodes.FOLLOWED : ExitCodes.FAILED,
          Deaths.withUnfinished(because, said == null ? "" : said.reason()));
    }
    if (done == given) {
      return new FileService.Ending(0, "");
    }
    int status = process.waitFor();
    // A crash after a success may have cut short a hook that was writing the output.
    return said != null && (said.exit() != 0 || status == 0)
        ? said
        : new FileService.Ending(
            status == 0 ? ExitCodes.FAILED : status, Deaths.explain(status, turn.log.tail()));
  }

  /** Returns whether its trial has succeeded, and it can take another. */
  public boolean isReady() {
    return done == given && !stopping && !dismissed && process.isAlive();
  }

  boolean isGone() {
    return gone;
  }

  /** Returns whether a failure may be the doing of earlier trials in it. */
  public boolean mayHaveInherited(String failure) {
    return given > 1 && Deaths.isLackOfMemory(failure);
  }

  /** Returns how long the last objective of a JVM that has exited took, or -1. */
  public long objectiveMillis() {
    return objectiveMillis;
  }

  /** Fails the trial with this reason, and has the JVM exit, which flushes its metrics. */
  public synchronized void terminate(String reason) {
    if (!stopping) {
      endedBecause = reason;
      stop(GRACE);
    }
  }

  /** Has the JVM exit, or be killed after that time. A trial that ends first keeps its ending. */
  synchronized void stop(Duration grace) {
    if (!stopping) {
      killNanos = System.nanoTime() + grace.toNanos();
      stopping = true;
      noteDescendants();
    }
  }

  /** Tells it that no trial will follow. */
  public synchronized void dismiss() {
    if (!stopping && !dismissed) {
      killNanos = System.nanoTime() + GRACE.toNanos();
    }
    dismissed = true;
    notifyAll();
  }

  /** Waits until it is gone with all that it started, after its hooks if they are quick. */
  public void close() {
    dismiss();
    try {
      follow(() -> false);
    } catch (InterruptedException e) {
      kill();
      Thread.currentThread().interrupt();
    }
    if (!gone) {
      descendants.forEach(ProcessHandle::destroyForcibly);
      ChildProcesses.killMarked(mark, started);
      door.close();
      gone = true;
    }
  }

  /** Kills the JVM, and returns at once. */
  void kill() {
    noteDescendants();
    // Through the handle, since the process would also close the pipe.
    process.toHandle().destroyForcibly();
  }

  @Override
  public synchronized @Nullable Assignment next(int succeeded) throws IOException {
    done = Math.max(done, succeeded);
    news.release();
    try {
      while (succeeded == given && !dismissed) {
        wait();
      }
    } catch (InterruptedException e) {
      throw new InterruptedIOException();
    }
    return succeeded == given ? null : turn.assignment;
  }

  @Override
  public boolean isToStop() {
    return stopping;
  }

  @Override
  public void ended(int exit, String reason, long millis) {
    objectiveMillis = millis;
    told = new FileService.Ending(exit, reason);
    noteDescendants();
  }

  /**
   * Reads the output while the JVM lives. No read blocks, so all that a trial has printed before
   * its last call can be had before the next trial starts.
   */
  private void follow(BooleanSupplier enough) throws InterruptedException {
    long printed = System.nanoTime();
    long noted = printed;
    while (process.isAlive() && !enough.getAsBoolean()) {
      long now = System.nanoTime();
      if (read()) {
        printed = now;
      } else {
        long pause = Math.min(MOST_PAUSE, Math.max(LEAST_PAUSE, (now - printed) / 16));
        var unused = news.tryAcquire(pause, NANOSECONDS);
      }
      if ((stopping || dismissed) && now - killNanos > 0) {
        kill();
        process.waitFor(10, SECONDS);
        return;
      }
      if (now - noted > SECONDS.toNanos(1)) {
        noted = now;
        noteDescendants();
      }
    }
  }

  private void readRest() {
    int left = LAST_READS;
    while (left > 0 && read()) {
      left--;
    }
  }

  /** Moves some output to the log, and returns whether there was any. */
  private boolean read() {
    synchronized (buffer) {
      try {
        InputStream in = process.getInputStream();
        int count = Math.min(buffer.length, in.available());
        if (count > 0 && turn.log.append(buffer, in.read(buffer, 0, count)) > outputLimit) {
          terminate(
              "The trial flooded its output: it printed more than "
                  + (outputLimit >> 20)
                  + " MiB. Print less, or raise KATIB4J_MAX_OUTPUT_MIB.");
        }
        return count > 0;
      } catch (IOException e) {
        terminate("Cannot read the trial's output: " + e);
        return false;
      }
    }
  }

  /** Once the JVM is dead its children have a new parent, so they are noted while it lives. */
  private void noteDescendants() {
    descendants.removeIf(each -> !each.isAlive());
    process.descendants().forEach(descendants::add);
  }

  /** An assignment, with the host that its trial speaks to and the log that it prints to. */
  public record Turn(Assignment assignment, Host host, TrialLog log) {}
}
