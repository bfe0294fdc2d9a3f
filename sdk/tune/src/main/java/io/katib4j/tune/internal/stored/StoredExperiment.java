package io.katib4j.tune.internal.stored;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Stopping;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The head of a local experiment's folder. */
public record StoredExperiment(int format, ExperimentState state, String message, JsonNode spec) {
  private static final int FORMAT = 4;

  public static StoredExperiment of(Study study, ExperimentState state, String message) {
    return new StoredExperiment(FORMAT, state, message, StoredSpec.of(study));
  }

  /** Reads an experiment with no trials, and refuses one that is newer, damaged or incomplete. */
  public static Snapshot fromJson(String subject, String json) throws IOException {
    JsonNode head = Formats.parse(json);
    // The version comes first, since a newer format may have any shape.
    int version = head.path("format").asInt();
    Formats.check(subject, version, FORMAT);
    if (version < 1) {
      throw new IOException("it is not a Katib4j experiment");
    }
    StoredExperiment stored = Formats.read(head, StoredExperiment.class);
    Study study = checked(StoredSpec.from(stored.spec));
    return new Snapshot(study, stored.state, stored.message, List.of());
  }

  /** Refuses what no release has written, and what would hang or mislead a run. */
  private static Study checked(Study study) throws IOException {
    Budget budget = study.budget();
    Limits limits = study.limits();
    Stopping stopping = study.stopping();
    Formats.possible("maxTrials", budget.maxTrials() > 0);
    Formats.possible("parallelTrials", budget.parallelTrials() > 0);
    Formats.possible(
        "maxFailedTrials", budget.maxFailedTrials() == null || budget.maxFailedTrials() >= 0);
    Formats.possible("retries", limits.retries() >= 0);
    Formats.possible("trialTimeoutMillis", isPositive(limits.trialTimeoutMillis()));
    Formats.possible("timeBudgetMillis", isPositive(budget.timeMillis()));
    Formats.possible("workers", study.resources().workers() > 0);
    Formats.possible("cpu", isPositive(study.resources().cpu()));
    Formats.possible("memoryBytes", isPositive(study.resources().memoryBytes()));
    Formats.possible(
        "stopping",
        stopping == null
            || (stopping.firstStep() >= 0
                && stopping.number() > (stopping.rule() == Stopping.Rule.HALVING ? 1 : 0)));
    Formats.possible("metric", !study.goal().metric().isEmpty());
    Formats.possible("list of dimensions", !study.dimensions().isEmpty());
    for (Dimension each : study.dimensions()) {
      Formats.possible(
          "parameter " + each.name(),
          each.isChoice()
              ? !each.choices().isEmpty()
              : each.min() <= each.max()
                  && isPositive(each.step())
                  && (!each.log() || each.min() > 0));
    }
    return study;
  }

  private static boolean isPositive(@Nullable Number value) {
    return value == null || value.doubleValue() > 0;
  }
}
