package io.katib4j.internal.trial;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.internal.Threads;
import io.katib4j.internal.channel.StopOrder;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.crew.Crew;
import io.katib4j.internal.report.Recorder;
import io.katib4j.internal.report.Reporters;
import io.katib4j.internal.report.TrialReporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** How a trial's JVM ends: with its outcome written down, and never as an orphan. */
final class TrialProcess {
  /** Kubernetes keeps the last 4,096 bytes of a termination message, and we want the first. */
  private static final int OUTCOME_BYTES = 4_000;

  /** Less than a driver waits before it kills the JVM. */
  private static final Duration STOP_TASKS = Duration.ofSeconds(2);

  private final AtomicBoolean decided = new AtomicBoolean();
  private volatile @Nullable Recorder reporter;
  private final List<Runnable> whenCut = new CopyOnWriteArrayList<>();

  private volatile @Nullable String outcomeFile = System.getenv(TrialPlan.OUTCOME_VARIABLE);
  private volatile long objectiveMillis = -1;
  private volatile Runnable whenTerminated = () -> {};

  private volatile Supplier<String> laggards = () -> "";

  private volatile boolean ordered;
  private volatile StopTasks stopTasks = new StopTasks();

  private TrialProcess() {}

  static TrialProcess start() {
    TrialProcess process = new TrialProcess();
    if (!Threads.atExit(new Thread(process::onShutdown, "katib4j-trial-exit"))) {
      System.exit(Exits.TERMINATED);
    }
    String parent = System.getenv(TrialPlan.PARENT_VARIABLE);
    if (parent != null) {
      Threads.daemon("katib4j-parent-watch", () -> process.dieWith(Long.parseLong(parent)));
    }
    String mark = System.getenv(Offspring.MARK_VARIABLE);
    if (parent != null && mark != null) {
      Threads.daemon("katib4j-stop-watch", () -> process.exitOnOrder(mark));
    }
    return process;
  }

  /** Forgets the last trial of a JVM that is reused, and names the next one's outcome file. */
  void takeOn(@Nullable String file) {
    outcomeFile = file;
    reporter = null;
    whenCut.clear();
    stopTasks = new StopTasks();
  }

  StopTasks stopTasks() {
    return stopTasks;
  }

  void objectiveTook(long nanos) {
    objectiveMillis = NANOSECONDS.toMillis(nanos);
  }

  void flushBeforeHalt(Recorder reporter) {
    this.reporter = reporter;
  }

  /** Adds a quick task to run if the attempt ends before its objective does. */
  void whenCut(Runnable task) {
    whenCut.add(task);
  }

  /** Sets what to do last if the process is told to stop before its objective has returned. */
  void whenTerminated(Runnable task) {
    whenTerminated = task;
  }

  /** Sets the other workers, whose state goes into its last words. */
  void worksWith(Crew crew) {
    laggards = crew::laggards;
    whenCut(crew::close);
  }

  /** Starts to exit, and returns, since the caller may hold what the exit needs. */
  void abort(int status, String reason) {
    if (decided.compareAndSet(false, true)) {
      record(reason);
      Threads.daemon(
          "katib4j-exit",
          () -> {
            cut();
            leave(status);
          });
    }
  }

  /** Exits, even if the objective left threads running. */
  void exit(@Nullable String failure) {
    if (decided.compareAndSet(false, true)) {
      record(failure);
      leave(failure == null ? 0 : Exits.FAILED);
    }
    // The JVM is ending for another reason, and with that one's status.
    while (true) {
      LockSupport.park();
    }
  }

  private void cut() {
    List<Thread> tasks = stopTasks.start();
    whenCut.forEach(Runnable::run);
    Threads.await(tasks, STOP_TASKS);
  }

  private static void leave(int status) {
    Threads.daemon("katib4j-exit-watch", () -> haltIfStuck(status));
    System.exit(status);
  }

  private static void haltIfStuck(int status) {
    try {
      Thread.sleep(Reporters.configuredFlushTimeout().toMillis());
    } catch (InterruptedException | IllegalArgumentException e) {
      // The outcome is written, so ending now loses nothing.
    }
    Log.alert(
        "A shutdown hook has not returned, so the trial's JVM is halted. Its result is kept.");
    Runtime.getRuntime().halt(status);
  }

  /** An objective that calls System.exit(0) has not finished, so the status must not say it has. */
  private void onShutdown() {
    if (!decided.compareAndSet(false, true)) {
      return;
    }
    String caller = ordered ? null : exitCaller();
    if (caller == null) {
      record(
          "The trial was told to stop"
              + (ordered ? "" : " (SIGTERM)")
              + " before the objective returned."
              + laggards.get());
      cut();
      whenTerminated.run();
      return;
    }
    cut();
    record("The objective called System.exit at " + caller + ". Return from it or throw instead.");
    try {
      Recorder open = reporter;
      if (open != null) {
        open.finish();
      }
    } catch (KatibException e) {
      Log.alert(String.valueOf(e.getMessage()));
    }
    Runtime.getRuntime().halt(1);
  }

  private static @Nullable String exitCaller() {
    for (StackTraceElement[] frames : Thread.getAllStackTraces().values()) {
      boolean exiting = false;
      for (StackTraceElement frame : frames) {
        String type = frame.getClassName();
        if (exiting && !type.equals("java.lang.System")) {
          return frame.toString();
        }
        exiting |= type.equals("java.lang.Runtime") && frame.getMethodName().equals("exit");
      }
    }
    return null;
  }

  private void record(@Nullable String failure) {
    if (failure != null) {
      System.err.println("[katib4j] The trial failed: " + failure.lines().findFirst().orElse(""));
    }
    String file = outcomeFile;
    if (file == null) {
      return;
    }
    byte[] bytes = requireNonNullElse(failure, "").getBytes(UTF_8);
    try {
      Files.write(Path.of(file), Arrays.copyOf(bytes, Math.min(bytes.length, OUTCOME_BYTES)));
      if (System.getenv(Offspring.MARK_VARIABLE) != null) {
        // The driver ends them, after the shutdown hooks that may need them.
        List<String> ids =
            ProcessHandle.current()
                .descendants()
                .map(each -> Long.toString(each.pid()))
                .collect(Collectors.toList());
        Files.write(Path.of(file + Offspring.LIST_SUFFIX), ids);
        Files.writeString(Path.of(file + TrialPlan.MILLIS_SUFFIX), Long.toString(objectiveMillis));
      }
    } catch (IOException e) {
      Log.alert("Cannot write the trial's outcome to " + file + ": " + e);
    }
  }

  private void exitOnOrder(String mark) {
    try (Wire driver = new Assignment(System.getenv(), List.of()).wire(Wire.ANSWER_MILLIS)) {
      StopOrder.await(driver, mark);
    }
    ordered = true;
    System.exit(Exits.TERMINATED);
  }

  /** Polls, because a thread blocked on a pipe would delay every exit by 300 ms. */
  private void dieWith(long parentPid) {
    while (true) {
      try {
        if (ProcessHandle.current().parent().map(ProcessHandle::pid).orElse(-1L) != parentPid) {
          // Nobody takes its points any more, and a driver that resumes must not meet it.
          Recorder open = reporter;
          if (open instanceof TrialReporter) {
            ((TrialReporter) open).keepOnDisk();
          }
          Threads.await(stopTasks.start(), STOP_TASKS);
          ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
          String mark = System.getenv(Offspring.MARK_VARIABLE);
          if (mark != null) {
            Offspring.killMarked(mark, Offspring.start(ProcessHandle.current()));
          }
          Runtime.getRuntime().halt(1);
        }
      } catch (OutOfMemoryError e) {
        // The objective has filled the heap. Look again when there is room.
      }
      LockSupport.parkNanos(MILLISECONDS.toNanos(200));
    }
  }
}
