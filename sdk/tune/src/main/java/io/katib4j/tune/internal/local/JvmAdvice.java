package io.katib4j.tune.internal.local;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the way that trials' JVMs start and end suggests about {@code reuseJvms}. */
final class JvmAdvice {
  private static final int TRIALS = 3;

  private int trials;
  private long wholeMillis;
  private long objectiveMillis;
  private int replaced;
  private @Nullable String note;

  /** Takes the times of a trial that has succeeded in a fresh JVM. */
  synchronized void timed(long whole, long objective) {
    wholeMillis += whole;
    objectiveMillis += objective;
    if (++trials >= TRIALS && note == null && 2 * objectiveMillis < wholeMillis) {
      note =
          "Starting and ending JVMs takes "
              + (100 - 100 * objectiveMillis / wholeMillis)
              + "% of these trials' time. reuseJvms(true) runs many trials in one JVM.";
    }
  }

  /** Takes why a JVM that was to be reused has ended after a success. */
  synchronized void notReused(String why) {
    if (++replaced == 2) {
      note = why + " End it before the objective returns, or reuseJvms saves nothing.";
    }
  }

  /** Returns the note, if there is one. It never changes, so it is told once. */
  synchronized List<String> notes() {
    return note == null ? List.of() : List.of(note);
  }
}
