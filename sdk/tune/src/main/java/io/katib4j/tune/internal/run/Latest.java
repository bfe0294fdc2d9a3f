package io.katib4j.tune.internal.run;

import static java.util.stream.Collectors.joining;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The latest values of a running trial. They are for show: they lie under names of their own, so
 * nothing that judges or ranks trials can take them for a result.
 */
public final class Latest {
  private static final String PREFIX = "katib4j-latest/";

  private Latest() {}

  /** Returns the trials, and the running ones with what {@code source} has of these metrics. */
  public static List<TrialRecord> add(
      List<TrialRecord> trials, List<String> metrics, Source source) {
    List<TrialRecord> shown = new ArrayList<>(trials);
    shown.replaceAll(
        trial -> {
          if (trial.state() != TrialState.RUNNING) {
            return trial;
          }
          Map<String, Double> values = new LinkedHashMap<>();
          for (String metric : metrics) {
            Double value = source.latest(trial, metric);
            if (value != null) {
              values.put(metric, value);
            }
          }
          return add(trial, values);
        });
    return Collections.unmodifiableList(shown);
  }

  /** Returns the trial with these values, which its message then also tells. */
  public static TrialRecord add(TrialRecord trial, Map<String, Double> values) {
    if (values.isEmpty()) {
      return trial;
    }
    Map<String, MetricSummary> marks = new LinkedHashMap<>(trial.metrics());
    values.forEach(
        (name, value) -> marks.put(PREFIX + name, new MetricSummary(value, value, value)));
    String told =
        values.entrySet().stream()
            .map(each -> Text.line(each.getKey(), 40) + "=" + Text.number(each.getValue()))
            .collect(joining(", ", "Latest: ", "."));
    return new TrialRecord(
        trial.number(),
        trial.name(),
        trial.state(),
        (trial.message() + " " + told).strip(),
        trial.parameters(),
        marks,
        trial.startedMillis(),
        trial.finishedMillis());
  }

  /** Returns them by metric. A trial that is not running has none. */
  public static Map<String, Double> of(TrialRecord trial) {
    Map<String, Double> values = new LinkedHashMap<>();
    if (trial.state() == TrialState.RUNNING) {
      trial
          .metrics()
          .forEach(
              (name, mark) -> {
                if (name.startsWith(PREFIX)) {
                  values.put(name.substring(PREFIX.length()), mark.latest());
                }
              });
    }
    return values;
  }

  /** Returns the trials that have any. */
  public static List<TrialRecord> trials(Snapshot snapshot) {
    return snapshot.trials().stream().filter(trial -> !of(trial).isEmpty()).toList();
  }

  /** Knows running trials' values. */
  public interface Source {
    @Nullable Double latest(TrialRecord trial, String metric);
  }
}
