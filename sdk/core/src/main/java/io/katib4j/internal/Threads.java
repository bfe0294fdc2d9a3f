package io.katib4j.internal;

/** Starts background threads. */
public final class Threads {
  private Threads() {}

  /** Starts a thread that does not keep the JVM alive, and returns it. */
  public static Thread daemon(String name, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
