package io.katib4j.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;

/** Time and waiting, so that tests can supply both. */
public interface Clock {
  Clock SYSTEM =
      new Clock() {
        @Override
        public long millis() {
          return System.currentTimeMillis();
        }

        @Override
        public long nanos() {
          return System.nanoTime();
        }

        @Override
        public void sleep(Duration duration) throws InterruptedException {
          NANOSECONDS.sleep(duration.toNanos());
        }
      };

  /** Returns the time of day, in milliseconds since 1970. It may step back. */
  long millis();

  /** Returns a count that only grows, for measuring intervals. */
  long nanos();

  void sleep(Duration duration) throws InterruptedException;

  /** Waits on a monitor that is held, and returns false if the thread was interrupted. */
  default boolean pause(Object monitor, long nanos) {
    try {
      NANOSECONDS.timedWait(monitor, nanos);
      return true;
    } catch (InterruptedException e) {
      return false;
    }
  }

  /** Returns the time since an earlier reading of {@link #nanos}. */
  default Duration since(long nanos) {
    return Duration.ofNanos(nanos() - nanos);
  }

  /** Returns whether {@code limit} has passed since an earlier reading of {@link #nanos}. */
  default boolean passed(long nanos, Duration limit) {
    return since(nanos).compareTo(limit) >= 0;
  }
}
