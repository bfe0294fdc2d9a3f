package io.katib4j.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts background threads, pauses them, and finds those of others. */
public final class Threads {
  private Threads() {}

  /** Starts a thread that does not keep the JVM alive, and returns it. */
  public static Thread daemon(String name, Runnable task) {
    Thread thread = new Thread(null, task, name, 0, false);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  /** Has such a thread run a task after each pause, until {@code end} is counted down. */
  public static void repeat(String name, Duration pause, CountDownLatch end, Runnable task) {
    daemon(
        name,
        () -> {
          try {
            while (!end.await(pause.toNanos(), NANOSECONDS)) {
              task.run();
            }
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
          }
        });
  }

  /** Has a thread run when the JVM exits, and returns false if it is exiting already. */
  public static boolean atExit(Thread hook) {
    try {
      Runtime.getRuntime().addShutdownHook(hook);
      return true;
    } catch (IllegalStateException e) {
      return false;
    }
  }

  /** Takes that back, and returns false if the JVM is exiting already. */
  public static boolean notAtExit(Thread hook) {
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
      return true;
    } catch (IllegalStateException e) {
      return false;
    }
  }

  public static boolean isExiting() {
    return !notAtExit(Thread.currentThread());
  }

  /** Waits for threads to end, for so long in all. An interrupt is kept, and does not end it. */
  public static void await(List<Thread> threads, Duration limit) {
    long deadline = System.nanoTime() + limit.toNanos();
    boolean interrupted = false;
    for (Thread thread : threads) {
      while (thread.isAlive() && deadline - System.nanoTime() > 0) {
        try {
          NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  public static Stream<Thread> all() {
    ThreadGroup group = Thread.currentThread().getThreadGroup();
    while (group.getParent() != null) {
      group = group.getParent();
    }
    Thread[] threads = new Thread[group.activeCount() + 64];
    return Arrays.stream(threads, 0, group.enumerate(threads));
  }

  /** Returns the threads that are neither the JVM's, nor ours, nor this one. */
  public static Stream<Thread> ofUser() {
    return all()
        .filter(each -> !isOfTheJvm(each.getThreadGroup()))
        .filter(each -> each != Thread.currentThread() && !each.getName().startsWith("katib4j-"));
  }

  /** Returns an id below that of every thread that is made later. */
  static long nextId() {
    return new Thread(null, null, "katib4j-mark", 0, false).getId();
  }

  /** Returns whether the user's threads that were made after that id end within a time. */
  static boolean haveEnded(long firstId, long nanos) {
    long start = System.nanoTime();
    while (ofUser().anyMatch(each -> each.getId() > firstId)) {
      if (System.nanoTime() - start > nanos) {
        return false;
      }
      LockSupport.parkNanos(1_000_000);
    }
    return true;
  }

  private static boolean isOfTheJvm(@Nullable ThreadGroup group) {
    return group == null
        || group.getParent() == null
        || group.getName().equals("InnocuousThreadGroup");
  }
}
