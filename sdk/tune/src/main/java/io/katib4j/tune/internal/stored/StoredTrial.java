package io.katib4j.tune.internal.stored;

import static io.katib4j.tune.internal.stored.Formats.constant;
import static io.katib4j.tune.internal.stored.Formats.need;

import io.katib4j.internal.trial.Conditions;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A trial in any format. Any field of what is read may be missing. */
public record StoredTrial(
    @Nullable Integer number,
    @Nullable String name,
    @Nullable String state,
    @Nullable String message,
    @Nullable Map<String, String> parameters,
    @Nullable Map<String, StoredMetric> metrics,
    @Nullable Long startedMillis,
    @Nullable Long finishedMillis) {

  private static final Pattern STOP = Pattern.compile("Stopped early at step (\\d+)");

  public static StoredTrial of(TrialRecord trial) {
    Map<String, StoredMetric> metrics = new LinkedHashMap<>();
    trial
        .metrics()
        .forEach(
            (name, each) ->
                metrics.put(name, new StoredMetric(each.min(), each.max(), each.latest())));
    return new StoredTrial(
        trial.number(),
        trial.name(),
        trial.state().name(),
        trial.message(),
        trial.parameters(),
        metrics,
        trial.startedMillis(),
        trial.finishedMillis());
  }

  /** Reads a trial of a study, and refuses one that is damaged or lacks what it needs. */
  public static TrialRecord fromJson(String json, Study study) throws IOException {
    TrialRecord trial = Formats.read(json, StoredTrial.class).toTrial();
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

  private TrialRecord toTrial() throws IOException {
    Map<String, MetricSummary> summaries = new LinkedHashMap<>();
    for (Map.Entry<String, StoredMetric> each : need("metrics", metrics).entrySet()) {
      summaries.put(each.getKey(), each.getValue().toSummary());
    }
    return withStop(
        new TrialRecord(
            need("number", number),
            need("name", name),
            constant("state", state, TrialState.class),
            need("message", message),
            need("parameters", parameters),
            summaries,
            need("startedMillis", startedMillis),
            need("finishedMillis", finishedMillis)));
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

  record StoredMetric(@Nullable Double min, @Nullable Double max, @Nullable Double latest) {
    MetricSummary toSummary() throws IOException {
      return new MetricSummary(
          need("metrics.min", min), need("metrics.max", max), need("metrics.latest", latest));
    }
  }
}
