package io.katib4j.internal.trial;

import io.katib4j.KatibException;
import io.katib4j.TrialStoppedException;
import java.util.Objects;
import java.util.stream.Stream;

/** Turns an exception into a trial's message. */
public final class Failures {
  private static final int FRAMES = 12;
  private static final int CAUSES = 5;
  private static final int MESSAGE_CHARACTERS = 1_000;

  private Failures() {}

  /** A failure whose message says all, and whose stack would be only ours. */
  public static final class Told extends KatibException {
    private static final long serialVersionUID = 1L;

    public Told(String message) {
      super(message);
    }
  }

  /** Returns a stack trace, cut so that the root cause has room in a pod's termination message. */
  public static String describe(String prefix, Throwable thrown) {
    if (thrown instanceof Told) {
      return String.valueOf(thrown.getMessage());
    }
    StringBuilder text = new StringBuilder(prefix);
    Throwable each = thrown;
    for (int depth = 0; each != null && depth < CAUSES; depth++, each = each.getCause()) {
      String title = each.toString();
      text.append(depth == 0 ? "" : "\nCaused by: ");
      text.append(title, 0, Math.min(title.length(), MESSAGE_CHARACTERS));
      StackTraceElement[] frames = each.getStackTrace();
      int limit = Math.min(frames.length, each.getCause() == null ? FRAMES : FRAMES / 3);
      for (int i = 0; i < limit && !isOurs(frames[i]); i++) {
        text.append("\n\tat ").append(frames[i]);
      }
    }
    if (thrown instanceof OutOfMemoryError) {
      text.append("\nThe trial ran out of memory. Give it more with memory(...), or use less.");
    }
    return text.toString();
  }

  /** Returns whether a frame is the one that called the objective, below which nothing helps. */
  private static boolean isOurs(StackTraceElement frame) {
    return frame.getClassName().startsWith(Failures.class.getPackageName())
        && frame.getMethodName().equals("call");
  }

  /** Returns whether {@code thrown} only carries the early-stopping rule's verdict. */
  static boolean isStop(Throwable thrown) {
    return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
        .limit(20)
        .anyMatch(TrialStoppedException.class::isInstance);
  }
}
