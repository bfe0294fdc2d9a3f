package io.katib4j.tune.internal.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Threads;
import io.katib4j.internal.trial.Assignment;
import io.katib4j.internal.trial.Exits;
import io.katib4j.internal.trial.Offspring;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.run.Deaths;
import io.katib4j.tune.internal.spec.Resources;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * A trial's JVM: its output, its end, and the reason for it. One that is reused has many trials.
 */
final class ChildProcess {
  static final long GRACE_SECONDS = 3;

  /**
   * A JVM that has not fetched its order by then may be of an earlier format, and know only
   * signals.
   */
  private static final long SIGNAL_NANOS = SECONDS.toNanos(1);

  final Shape shape;

  private final Process process;
  private final ChildOutput output;
  private final Thread pump;
  private final Semaphore news = new Semaphore(0);
  private final JvmAdvice advice;
  private final StopOrders orders;
  private final Path crashFile;
  private final boolean reused;
  private final String mark = UUID.randomUUID().toString();
  private final Instant started;
  private final Set<ProcessHandle> descendants = ConcurrentHashMap.newKeySet();
  private volatile @Nullable String killedBecause;
  private volatile long killedNanos;
  private volatile boolean ready;
  private volatile @Nullable Turn turn;
  private int trials;

  /** Starts a JVM, which runs the trial that is in {@code command} or else waits for its first. */
  ChildProcess(
      ProcessBuilder command,
      Shape shape,
      Path crashFile,
      long outputLimit,
      JvmAdvice advice,
      StopOrders orders,
      Turn first)
      throws IOException {
    this.shape = shape;
    this.crashFile = crashFile;
    this.advice = advice;
    this.orders = orders;
    this.reused = command.environment().containsKey(TrialPlan.REUSE_VARIABLE);
    command.environment().put(Offspring.MARK_VARIABLE, mark);
    if (!reused) {
      first.assignment.addTo(command);
    }
    try {
      this.process = command.start();
    } catch (IOException e) {
      first.log.close();
      throw e;
    }
    this.started = Offspring.start(process.toHandle());
    this.output =
        new ChildOutput(
            Assignment.readySignal(mark),
            outputLimit,
            this::terminate,
            () -> {
              ready = true;
              news.release();
            });
    assign(first);
    this.pump = Threads.daemon("katib4j-trial-log", () -> output.pump(process.getInputStream()));
    var unused = process.onExit().thenRun(news::release);
  }

  /** Gives it a trial. */
  void assign(Turn next) {
    turn = next;
    trials++;
    ready = false;
    output.writeTo(next.log);
    if (!reused) {
      endInput();
      return;
    }
    try {
      next.assignment.write(new DataOutputStream(process.getOutputStream()));
    } catch (IOException e) {
      // It has died, which await explains.
    }
  }

  /**
   * Waits for the trial to end, and returns the failure or null. Only a JVM that is ready lives on.
   */
  @Nullable String await() throws IOException, InterruptedException {
    try {
      return awaitVerdict(requireNonNull(turn));
    } finally {
      if (process.isAlive() && !isReady()) {
        kill();
      }
    }
  }

  /** Returns whether its trial has succeeded, and it can take another. */
  boolean isReady() {
    return ready && killedBecause == null && process.isAlive();
  }

  /** Returns whether it ran other trials before this one. */
  boolean wasUsed() {
    return trials > 1;
  }

  /** Tells it that no trial will follow. */
  void endInput() {
    try {
      process.getOutputStream().close();
    } catch (IOException e) {
      // It has died.
    }
  }

  /** Ends one that has no trial, after its shutdown hooks if they are quick. */
  void dismiss() {
    if (!process.isAlive()) {
      return;
    }
    endInput();
    awaitExit(System.nanoTime() + SECONDS.toNanos(GRACE_SECONDS));
    kill();
  }

  /** Returns whether it has ended only because another worker did. */
  boolean followed() {
    return !process.isAlive() && process.exitValue() == Exits.FOLLOWED;
  }

  /** Asks the JVM to exit, which flushes its metrics, and kills it if it has not soon after. */
  synchronized void terminate(String reason) {
    if (killedBecause == null) {
      killedNanos = System.nanoTime();
      killedBecause = reason;
      process.descendants().forEach(descendants::add);
      orders.give(mark);
    }
  }

  /** Waits for it to exit, until that time of {@link System#nanoTime}. */
  void awaitExit(long untilNanos) {
    try {
      process.waitFor(untilNanos - System.nanoTime(), NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Kills the JVM and what it started, and waits until it is gone. */
  void kill() {
    process.descendants().forEach(descendants::add);
    process.toHandle().destroyForcibly();
    descendants.forEach(ProcessHandle::destroyForcibly);
    try {
      process.waitFor(10, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    Offspring.killMarked(mark, started);
  }

  private void killOffspring(Path idsFile) throws IOException {
    descendants.forEach(ProcessHandle::destroyForcibly);
    Offspring.killMarked(mark, started);
    if (Files.exists(idsFile)) {
      String ids = Files.readString(idsFile);
      // A last line with no end may be half an id.
      ids.substring(0, ids.lastIndexOf('\n') + 1)
          .lines()
          .flatMap(id -> ProcessHandle.of(Long.parseLong(id)).stream())
          .filter(each -> !Offspring.start(each).isBefore(started))
          .forEach(ProcessHandle::destroyForcibly);
      Files.delete(idsFile);
    }
  }

  private @Nullable String awaitVerdict(Turn turn) throws IOException, InterruptedException {
    while (process.isAlive() && !isReady()) {
      if (news.tryAcquire(1, SECONDS)) {
        continue;
      }
      // Once the JVM is dead its children have a new parent, so they are noted while it lives.
      descendants.removeIf(each -> !each.isAlive());
      process.descendants().forEach(descendants::add);
      if (killedBecause != null
          && System.nanoTime() - killedNanos > SECONDS.toNanos(GRACE_SECONDS)) {
        kill();
      } else if (killedBecause != null
          && System.nanoTime() - killedNanos > SIGNAL_NANOS
          && process.supportsNormalTermination()
          && orders.withdraw(mark)) {
        // Through the handle, since Process.destroy would also close the output pipe.
        process.toHandle().destroy();
      }
    }
    if (!isReady()) {
      process.waitFor();
      killOffspring(turn.idsFile());
      pump.join(SECONDS.toMillis(GRACE_SECONDS));
    }
    turn.log.close();
    if (ready && killedBecause == null) {
      return null;
    }
    if (Files.exists(crashFile)) {
      Files.move(
          crashFile, turn.outcome.resolveSibling("crash.log"), StandardCopyOption.REPLACE_EXISTING);
    }
    String outcome = consume(turn.outcome);
    String millis = consume(Path.of(turn.outcome + TrialPlan.MILLIS_SUFFIX));
    if (killedBecause != null) {
      return Deaths.withLaggards(killedBecause, requireNonNullElse(outcome, ""));
    }
    if (process.exitValue() == 130 || process.exitValue() == 143) {
      // Ctrl-C reaches the driver too. Let it stop first, so that this trial runs again on
      // resume.
      SECONDS.sleep(GRACE_SECONDS);
    }
    if (outcome != null && !outcome.isEmpty()) {
      return outcome;
    }
    if (outcome == null || process.exitValue() != 0) {
      return Deaths.explain(process.exitValue(), turn.log.tail());
    }
    if (reused) {
      advice.notReused(turn.log.tail());
    } else if (millis != null && millis.matches("\\d+")) {
      advice.timed(
          NANOSECONDS.toMillis(System.nanoTime() - turn.startNanos), Long.parseLong(millis));
    }
    return null;
  }

  private static @Nullable String consume(Path file) throws IOException {
    String text = Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8) : null;
    Files.deleteIfExists(file);
    return text;
  }

  /**
   * All that a JVM was started with that can differ from trial to trial.
   *
   * @param share how many JVMs it was sized to share the machine with
   */
  record Shape(int share, Resources resources) {}

  /** One worker's part in one attempt. */
  record Turn(Assignment assignment, TrialLog log, Path outcome, long startNanos) {
    static Turn of(Assignment assignment, Path log, Path outcome) throws IOException {
      Files.deleteIfExists(outcome);
      Files.deleteIfExists(Path.of(outcome + Offspring.LIST_SUFFIX));
      return new Turn(assignment, new TrialLog(log), outcome, System.nanoTime());
    }

    Path idsFile() {
      return Path.of(outcome + Offspring.LIST_SUFFIX);
    }
  }
}
