package io.katib4j.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

/** Starts background threads, and pauses them. */
public final class Threads {
  private Threads() {}

  /** Starts a thread that does not keep the JVM alive, and returns it. */
  public static Thread daemon(String name, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  /** Waits on a monitor that is held, and returns false if the thread was interrupted. */
  public static boolean pause(Object monitor, long nanos) {
    try {
      NANOSECONDS.timedWait(monitor, nanos);
      return true;
    } catch (InterruptedException e) {
      return false;
    }
  }
}
