package io.katib4j.internal.trial;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Names;
import io.katib4j.internal.Threads;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Finds what a trial has left running, which could print or write during the next one. */
final class Leftovers {
  /** A thread that has been told to end gets this many looks, a millisecond apart and more. */
  private static final int LOOKS = 20;

  /** The JDK keeps its process reaper for a minute after a child's end. */
  private static final long REAPER_NANOS = SECONDS.toNanos(50);

  /** Waits with a time limit at whose end no work is done. */
  private static final Set<String> IDLE =
      Set.of("getTask", "awaitWork", "runWorker", "java.lang.ref.ReferenceQueue.remove");

  private Leftovers() {}

  /** Names one, or returns null if the JVM is fit for another trial. */
  static @Nullable String find(long trialNanos) {
    Thread busy = busyThread();
    for (int look = 1; busy != null && look < LOOKS; look++) {
      LockSupport.parkNanos(MILLISECONDS.toNanos(look));
      busy = busyThread();
    }
    if (busy != null) {
      return "the thread " + Names.quote(busy.getName());
    }
    // The list of processes is slow to read, and most trials start none.
    boolean mayHaveStarted =
        trialNanos > REAPER_NANOS
            || Threads.all().anyMatch(each -> each.getName().startsWith("process reaper"));
    return mayHaveStarted && ChildProcesses.exist() ? "a process" : null;
  }

  private static @Nullable Thread busyThread() {
    return Threads.ofUser().filter(each -> !isIdle(each)).findFirst().orElse(null);
  }

  /** A pool that waits for tasks is idle. One with a task to run later, or a sleeper, is not. */
  private static boolean isIdle(Thread thread) {
    Thread.State state = thread.getState();
    if (state != Thread.State.TIMED_WAITING) {
      return state == Thread.State.WAITING || state == Thread.State.TERMINATED;
    }
    for (StackTraceElement frame : thread.getStackTrace()) {
      String type = frame.getClassName();
      if (!type.startsWith("java.") && !type.startsWith("jdk.")) {
        return false;
      }
      if (type.endsWith("DelayedWorkQueue") || frame.getMethodName().matches("sleep.*|run")) {
        return false;
      }
      if (IDLE.contains(frame.getMethodName())
          || IDLE.contains(type + "." + frame.getMethodName())) {
        return true;
      }
    }
    return false;
  }
}
