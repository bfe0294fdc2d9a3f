package io.katib4j.internal;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Argument checks. A bad argument is an IllegalArgumentException, null included. */
public final class Checks {
  private static final Duration LONGEST = Duration.ofDays(36_500);

  private Checks() {}

  public static <T> T notNull(String what, @Nullable T value) {
    if (value == null) {
      throw new IllegalArgumentException(what + " is null");
    }
    return value;
  }

  /** Checks a timeout, and caps it at a century so that it fits in nanoseconds. */
  public static Duration positive(String what, Duration value) {
    if (notNull(what, value).isNegative() || value.isZero()) {
      throw new IllegalArgumentException(what + " must be positive, but is " + value);
    }
    return value.compareTo(LONGEST) > 0 ? LONGEST : value;
  }

  public static int atLeast(String what, int value, int least) {
    if (value < least) {
      throw new IllegalArgumentException(what + " must be at least " + least + ", but is " + value);
    }
    return value;
  }

  public static void progress(long done, long total) {
    if (done < 0 || total < 1) {
      throw new IllegalArgumentException(
          "Cannot report the progress "
              + done
              + " of "
              + total
              + ": the first must be at least 0, and the total at least 1.");
    }
  }

  public static long step(long step) {
    if (step < 0) {
      throw new IllegalArgumentException(
          "Cannot report at the step " + step + ": a step must be at least 0.");
    }
    return step;
  }
}
