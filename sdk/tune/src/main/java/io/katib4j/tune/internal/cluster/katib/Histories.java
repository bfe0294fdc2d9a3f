package io.katib4j.tune.internal.cluster.katib;

import static java.util.Objects.requireNonNull;

import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.proto.Observation;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.local.History;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Reads an experiment's points. They are whole in the logs on its claim. With none, there are only
 * Katib's rows.
 */
final class Histories {

  private final ExperimentView experiment;
  private final HostFiles files;
  private final DbManagerAccess dbManager;
  private final Observer observer;
  private final Map<String, Bytes> finished = new HashMap<>();

  Histories(HostFiles files, DbManagerAccess dbManager, Observer observer) {
    this.experiment = files.experiment;
    this.files = files;
    this.dbManager = dbManager;
    this.observer = observer;
  }

  /** Returns the points of one metric, or of all if its name is empty. */
  Map<String, List<MetricPoint>> read(TrialRecord trial, String metric) {
    observer.requireKept();

    try {
      Bytes log = experiment.hasLogsOnClaim() ? fromClaim(trial) : null;
      if (log != null && trial.step() != null && !History.of(log).isComplete()) {
        Log.warn(
            "The claim lacks points of "
                + trial.name()
                + ", as happens when it is full or has been cleared. Its history is Katib's copy,"
                + " which has no steps and only the declared metrics.");
        log = null;
      }
      Map<String, List<MetricPoint>> points =
          log == null ? new TreeMap<>() : History.of(log).metrics(metric);
      // What a program that the trial started has sent is in Katib's rows alone.
      if (log == null
          || trial.values(experiment.goal()).keySet().stream()
              .filter(name -> metric.isEmpty() || name.equals(metric))
              .anyMatch(name -> !TrialMarks.isMark(name) && !points.containsKey(name))) {
        History.ofRows(
                ObjectiveRows.read(
                    trial, experiment.goal().metric(), metric, name -> rows(trial.name(), name)))
            .metrics(metric)
            .forEach(points::putIfAbsent);
      }
      return points;
    } catch (IOException | NumberFormatException e) {
      throw new KatibException(
          "Cannot read the history of "
              + trial.name()
              + ": "
              + e
              + ". Try again, and check the room in java.io.tmpdir.",
          e);
    }
  }

  /**
   * Returns running trials' latest values by trial and metric, from where their histories are.
   *
   * @param mayStartPod whether Katib's rows are worth a relay pod
   */
  Map<String, Map<String, Double>> latest(
      List<TrialRecord> running, List<String> metrics, boolean mayStartPod) {
    if (experiment.hasLogsOnClaim()) {
      return files.latest();
    }
    Map<String, Map<String, Double>> latest = new HashMap<>();
    for (TrialRecord trial : running) {
      Map<String, Double> values = new HashMap<>();
      for (String metric : metrics) {
        for (Observation row :
            dbManager.read("read its latest metrics", mayStartPod, trial.name(), metric)) {
          double value = MetricSummary.parse(row.value());
          // MySQL also returns the metric's namesakes in other cases.
          if (row.name().equals(metric) && !Double.isNaN(value)) {
            values.put(metric, value);
          }
        }
      }
      latest.put(trial.name(), values);
    }
    return latest;
  }

  boolean readsRows() {
    return !experiment.hasLogsOnClaim();
  }

  private List<Observation> rows(String trial, String metric) {
    // Format 2 keeps the metrics that the Experiment does not declare under a second name.
    boolean split = experiment.format() == 2;
    boolean declared = experiment.goal().tracked().contains(metric);
    String action = "read the history of " + trial;
    List<Observation> rows = new ArrayList<>();
    if (!split || declared || metric.isEmpty()) {
      rows.addAll(dbManager.read(action, true, trial, metric));
    }
    if (split && !declared) {
      rows.addAll(dbManager.read(action, true, trial + "/undeclared", metric));
    }
    return rows;
  }

  private synchronized Bytes fromClaim(TrialRecord trial) throws IOException {
    Bytes known = finished.get(key(trial));
    if (known != null) {
      return known;
    }
    List<TrialRecord> batch = new ArrayList<>(List.of(trial));
    if (trial.state().isFinished()) {
      observer.look(false).trials().stream()
          .filter(
              each ->
                  each.state().isFinished()
                      && !each.name().equals(trial.name())
                      && !finished.containsKey(key(each)))
          .limit(HostFiles.BATCH - 1)
          .forEach(batch::add);
    }
    Map<String, Path> logs =
        files.points(
            trial.state().isFinished() ? key(trial) : "",
            batch.stream().map(TrialRecord::name).toList());
    Bytes own = Bytes.open(requireNonNull(logs.get(trial.name())));
    if (trial.state().isFinished()) {
      batch.forEach(
          each -> finished.put(key(each), Bytes.open(requireNonNull(logs.get(each.name())))));
      return own;
    }
    // The next running trial's log takes the place of this one's file.
    Bytes copy = new Bytes();
    copy.appendAll(own);
    return copy;
  }

  /** A Trial that is deleted comes back under its name, and ends at another time. */
  private static String key(TrialRecord trial) {
    return trial.name() + " " + trial.finishedMillis();
  }
}
