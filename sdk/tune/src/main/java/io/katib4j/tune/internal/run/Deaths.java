package io.katib4j.tune.internal.run;

import io.katib4j.internal.workers.UnfinishedWorkers;
import io.katib4j.tune.internal.spec.Dimension;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Explains a trial's JVM that ended without saying why, in the same words on every backend. */
public final class Deaths {
  private static final String TIMED_OUT = "The trial timed out: ";

  private static final List<String> NO_START =
      List.of(
          "Could not create the Java Virtual Machine", "Error occurred during initialization of");

  private Deaths() {}

  public static String timedOut(long timeoutMillis) {
    return TIMED_OUT
        + "it ran longer than its trialTimeout of "
        + Dimension.plain((double) timeoutMillis / 1000)
        + " s. Raise the timeout, or train for less.";
  }

  /** Returns whether a failure, in the words of this class or the JVM's, is a lack of memory. */
  public static boolean isLackOfMemory(String failure) {
    return Stream.of("OutOfMemoryError", "killed by SIGKILL", "OOMKilled")
        .anyMatch(failure::contains);
  }

  /** Adds to a timeout which workers had not returned, if the last words of one tell. */
  public static String withUnfinished(String failure, String lastWords) {
    return failure.startsWith(TIMED_OUT) ? failure + UnfinishedWorkers.findIn(lastWords) : failure;
  }

  /**
   * Names the worker in a failure that does not yet. A timeout is not of the one that it met first.
   */
  public static String ofRank(int rank, String failure) {
    return failure.startsWith("Rank ") || failure.startsWith(TIMED_OUT)
        ? failure
        : "Rank " + rank + ": " + failure;
  }

  /**
   * Explains an exit status.
   *
   * @param logTail the end of the trial's output
   */
  public static String explain(int status, String logTail) {
    String cause;
    if (NO_START.stream().anyMatch(logTail::contains)) {
      cause =
          "The trial's JVM did not start: "
              + logTail
                  .lines()
                  .filter(line -> !line.isBlank() && NO_START.stream().noneMatch(line::contains))
                  .filter(
                      line ->
                          !line.matches("(Picked up|NOTE: Picked up|Error: A fatal|\\[katib4j]).*"))
                  .distinct()
                  .limit(3)
                  .collect(Collectors.joining(" "))
              + "\nCheck its jvmOptions and env.";
    } else if (logTail.contains("Terminating due to java.lang.OutOfMemoryError")) {
      cause =
          "The trial ran out of memory (java.lang.OutOfMemoryError). Give it more with memory(...),"
              + " or use less.";
    } else if (logTail.contains("A fatal error has been detected by the Java Runtime")
        || status == 134
        || status == 139) {
      cause =
          "The trial's JVM crashed in native code (exit code "
              + status
              + "). The log names the frame.";
    } else if (status == 137) {
      cause =
          "The trial was killed by SIGKILL (exit code 137), as happens when its machine runs out of"
              + " memory. Run fewer trials at once, or set memory(...) to what a trial needs.";
    } else {
      cause = "The trial's JVM ended with exit code " + status + " before the objective returned.";
    }
    List<String> lines = logTail.lines().filter(line -> !line.isBlank()).toList();
    String tail = String.join("\n", lines.subList(Math.max(0, lines.size() - 15), lines.size()));
    return tail.isEmpty()
        ? cause
        : cause + "\nIts log ends:\n" + tail.substring(Math.max(0, tail.length() - 2000));
  }
}
