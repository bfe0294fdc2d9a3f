package io.katib4j.internal.channel;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/**
 * How a driver tells a child JVM to exit: by a notice that the child looks for. A signal would run
 * no shutdown hooks on Windows.
 */
public final class StopOrder {
  private static final long PAUSE_NANOS = MILLISECONDS.toNanos(200);

  private StopOrder() {}

  /** Returns the meeting at which the JVM with that mark finds it. */
  public static String meeting(String mark) {
    return "stop " + mark;
  }

  /** Returns once it has come. It polls, as a thread that waits on a socket would delay exit. */
  public static void await(Host host, String mark) {
    while (true) {
      LockSupport.parkNanos(PAUSE_NANOS);
      try {
        if (!host.meet(meeting(mark), "").isEmpty()) {
          return;
        }
      } catch (IOException | OutOfMemoryError e) {
        // The driver is busy, or the objective has filled the heap. The driver kills it if need be.
      }
    }
  }
}
