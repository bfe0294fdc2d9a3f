package io.katib4j.tune.internal.imports;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.internal.Names;
import io.katib4j.tune.TrialState;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * What a file says, in any of its formats.
 *
 * @param head the fields of our JSON but its trials; with none if the file has only trials
 * @param objectives the metrics that a file with no head puts first
 */
record Export(JsonNode head, List<String> objectives, List<Row> rows, boolean isOptunas) {
  /**
   * One trial.
   *
   * @param place where it stands in the file, for a message
   * @param marks how it went, by names without their prefix
   */
  record Row(
      String place,
      int number,
      String name,
      TrialState state,
      String message,
      Map<String, String> parameters,
      Map<String, Double> metrics,
      Map<String, Double> atObjective,
      Map<String, Double> marks,
      long startedMillis,
      double seconds) {}

  /** Reads our states and Optuna's. */
  static TrialState state(String place, String text) throws Unreadable {
    return switch (text.toUpperCase(Locale.ROOT)) {
      case "SUCCEEDED", "COMPLETE" -> TrialState.SUCCEEDED;
      case "EARLY_STOPPED", "PRUNED" -> TrialState.EARLY_STOPPED;
      case "FAILED", "FAIL" -> TrialState.FAILED;
      case "RUNNING" -> TrialState.RUNNING;
      case "PENDING", "WAITING" -> TrialState.PENDING;
      default ->
          throw new Unreadable(
              place
                  + " has the state "
                  + Names.quote(text)
                  + ". Make it one of "
                  + List.of(TrialState.values()));
    };
  }

  /** Reads when a trial started, or gives 0 for none. */
  static long started(String place, String text) throws Unreadable {
    try {
      return text.isEmpty() ? 0 : Instant.parse(text.replace(' ', 'T')).toEpochMilli();
    } catch (DateTimeParseException | ArithmeticException e) {
      throw new Unreadable(
          place
              + " has the time "
              + Names.quote(text)
              + ". Write it like 2026-01-31T12:00:00Z, or clear that column");
    }
  }
}
