package io.katib4j.internal.trial;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.katib4j.KatibException;
import io.katib4j.internal.Address;
import io.katib4j.internal.Log;
import io.katib4j.internal.Threads;
import io.katib4j.internal.channel.Assignment;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.report.Recorder;
import io.katib4j.internal.report.Reporters;
import io.katib4j.internal.report.TrialReporter;
import io.katib4j.internal.workers.WorkerGroup;
import java.io.IOException;
import java.net.Proxy;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A trial's JVM as its parent knows it. It tells how it ends, and is never an orphan. */
final class TrialProcess {
  private static final int REASON_CHARACTERS = 4_000;
  private static final long PAUSE_NANOS = MILLISECONDS.toNanos(200);

  /** A parent that drops a call is out of threads or heap for the moment. */
  private static final int MOST_CALLS = 150;

  /** Less than a driver waits before it kills the JVM. */
  private static final Duration STOP_TASKS = Duration.ofSeconds(2);

  private final AtomicBoolean decided = new AtomicBoolean();
  private volatile @Nullable Recorder reporter;
  private final List<Runnable> whenCut = new CopyOnWriteArrayList<>();

  /** Its calls wait for good, as the parent may be paused, and they fail once that is dead. */
  private final Wire parent = line(0);

  /** For the one call that blocks. */
  private final Wire asking = line(0);

  private final boolean rehearsal = Boolean.getBoolean(TrialPlan.CHECK_PROPERTY);
  private int done;
  private volatile boolean idle;
  private volatile String remark = "";
  private volatile long objectiveMillis = -1;
  private volatile Runnable whenTerminated = () -> {};

  private volatile Supplier<String> unfinished = () -> "";

  private volatile boolean ordered;
  private volatile StopTasks stopTasks = new StopTasks();

  private TrialProcess() {}

  static TrialProcess start() {
    TrialProcess process = new TrialProcess();
    if (!Threads.atExit(new Thread(process::onShutdown, "katib4j-trial-exit"))) {
      System.exit(ExitCodes.TERMINATED);
    }
    long parent = Long.parseLong(variable(TrialPlan.PARENT_VARIABLE));
    Threads.daemon("katib4j-parent-watch", () -> process.watch(parent));
    return process;
  }

  /** Returns a line to the parent, whose calls wait that long for an answer, or with 0 for good. */
  static Wire line(int answerMillis) {
    return new Wire(
        () -> {
          Address door = Address.parse(variable(TrialPlan.CHANNEL_VARIABLE));
          return Wire.connect(new Socket(Proxy.NO_PROXY), door.host(), door.port(), answerMillis);
        },
        variable(ChildProcesses.MARK_VARIABLE));
  }

  /** Tells that the last trial has succeeded, and waits for another. Null means that none comes. */
  @Nullable Assignment next() throws IOException {
    reporter = null;
    whenCut.clear();
    stopTasks = new StopTasks();
    idle = done > 0;
    Assignment[] next = new Assignment[1];
    insist(() -> next[0] = asking.next(done));
    done++;
    idle = next[0] == null;
    return next[0];
  }

  /** Says why this JVM ends after a success. */
  void remark(String sentence) {
    remark = sentence;
    System.err.println("[katib4j] " + sentence);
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
  void worksWith(WorkerGroup group) {
    unfinished = group::describeUnfinished;
    whenCut(group::close);
  }

  /** Starts to exit, and returns, since the caller may hold what the exit needs. */
  void abort(int status, String reason) {
    if (decided.compareAndSet(false, true)) {
      record(status, reason);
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
      int status = failure == null ? 0 : ExitCodes.FAILED;
      record(status, requireNonNullElse(failure, remark));
      leave(status);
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
      // The ending is told, so ending now loses nothing.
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
          ExitCodes.TERMINATED,
          "The trial was told to stop"
              + (ordered ? "" : " (SIGTERM)")
              + " before the objective returned."
              + unfinished.get());
      cut();
      whenTerminated.run();
      return;
    }
    cut();
    record(
        ExitCodes.FAILED,
        "The objective called System.exit at " + caller + ". Return from it or throw instead.");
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

  private void record(int status, String reason) {
    if (idle) {
      return;
    }
    if (status != 0) {
      System.err.println(
          TrialPlan.FAILED_LINE + (rehearsal ? reason : reason.lines().findFirst().orElse("")));
    }
    String start = reason.substring(0, Math.min(reason.length(), REASON_CHARACTERS));
    try {
      if (!rehearsal) {
        insist(() -> parent.ended(status, start, objectiveMillis));
      }
    } catch (IOException e) {
      Log.alert("Cannot tell the process that started this trial how it ended: " + e);
    }
  }

  private static void insist(Call call) throws IOException {
    for (int calls = 1; true; calls++) {
      try {
        call.make();
        return;
      } catch (IOException e) {
        if (calls == MOST_CALLS) {
          throw e;
        }
      }
      // The first failure is mostly of a connection that was dropped for its silence.
      Thread.interrupted();
      LockSupport.parkNanos(calls == 1 ? 0 : PAUSE_NANOS);
    }
  }

  /** Polls, because a thread that waits on a socket would delay every exit by 300 ms. */
  private void watch(long parentPid) {
    while (true) {
      LockSupport.parkNanos(PAUSE_NANOS);
      try {
        if (ProcessHandle.current().parent().map(ProcessHandle::pid).orElse(-1L) != parentPid) {
          dieAsOrphan();
        }
        if (!rehearsal && !ordered && !decided.get() && parent.isToStop() && !decided.get()) {
          ordered = true;
          Threads.daemon("katib4j-exit", () -> System.exit(ExitCodes.TERMINATED));
        }
      } catch (IOException | OutOfMemoryError e) {
        // The parent is busy, or the objective has filled the heap. The parent kills it if need be.
      }
    }
  }

  /** Nobody takes its points any more, and a driver that resumes must not meet it. */
  private void dieAsOrphan() {
    Recorder open = reporter;
    if (open instanceof TrialReporter) {
      ((TrialReporter) open).keepOnDisk();
    }
    Threads.await(stopTasks.start(), STOP_TASKS);
    ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
    ChildProcesses.killMarked(
        variable(ChildProcesses.MARK_VARIABLE), ChildProcesses.start(ProcessHandle.current()));
    Runtime.getRuntime().halt(1);
  }

  private static String variable(String name) {
    return requireNonNull(System.getenv(name), name);
  }

  private interface Call {
    void make() throws IOException;
  }
}
