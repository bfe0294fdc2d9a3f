package io.katib4j.tune.internal.stored;

import static io.katib4j.tune.internal.stored.Formats.need;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.internal.trial.Conditions;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A trial in any format. */
public final class StoredTrial {
  private static final Pattern STOP = Pattern.compile("Stopped early at step (\\d+)");

  private StoredTrial() {}

  public static JsonNode of(TrialRecord trial) {
    return Json.tree(trial);
  }

  /** Reads a trial of a study, and refuses one that is damaged or lacks what it needs. */
  public static TrialRecord fromJson(String json, Study study) throws IOException {
    TrialRecord trial = withStop(Formats.read(Formats.parse(json), TrialRecord.class));
    Conditions conditions = study.conditions();
    for (Dimension each :
        study.carried().stream()
            .filter(one -> conditions.activity(trial.parameters()::get).test(one.name()))
            .toList()) {
      String value =
          need("value of the parameter " + each.name(), trial.parameters().get(each.name()));
      Formats.possible(
          "value of the parameter " + each.name(),
          each.isChoice()
              ? each.choices().contains(value)
              : Double.isFinite(MetricSummary.parse(value)));
    }
    Formats.possible("number", trial.number() > 0);
    if (trial.state() == TrialState.SUCCEEDED) {
      need("value of the objective", trial.metrics().get(study.goal().metric()));
    }
    return trial;
  }

  /** Formats 1 and 2, and older exports, have the step of an early stop in the message alone. */
  public static TrialRecord withStop(TrialRecord trial) {
    Matcher stop = STOP.matcher(trial.message());
    return stop.lookingAt()
            && trial.state() == TrialState.EARLY_STOPPED
            && trial.stoppedAt() == null
        ? trial.withMetric(TrialMarks.STOPPED, Double.parseDouble(stop.group(1)))
        : trial;
  }
}
