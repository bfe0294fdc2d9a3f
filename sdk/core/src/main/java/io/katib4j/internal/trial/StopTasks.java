package io.katib4j.internal.trial;

import io.katib4j.internal.Log;
import io.katib4j.internal.Threads;
import java.util.ArrayList;
import java.util.List;

/**
 * What an objective wants done when its trial is cut short. Each task runs once, on its own thread.
 */
public final class StopTasks {
  private final List<Runnable> waiting = new ArrayList<>();
  private boolean cut;
  private boolean over;

  /** Adds a task, which starts at once if the trial has been cut short already. */
  synchronized void add(Runnable task) {
    waiting.add(task);
    if (cut) {
      start();
    }
  }

  /** Notes that the objective has ended by itself, so that nothing is left to cancel. */
  synchronized void discard() {
    over = true;
  }

  /** Starts the tasks, and returns their threads. */
  public synchronized List<Thread> start() {
    cut = true;
    List<Thread> threads = new ArrayList<>();
    for (Runnable task : over ? List.<Runnable>of() : waiting) {
      threads.add(Threads.daemon("katib4j-on-stop", () -> run(task)));
    }
    waiting.clear();
    return threads;
  }

  private static void run(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException e) {
      Log.warn(Failures.describe("A task of trial.onStop threw ", e));
    }
  }
}
