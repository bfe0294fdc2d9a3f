package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.proto.Observation;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.delivery.PodShell;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.host.PodHost;
import io.katib4j.tune.internal.local.History;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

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
    this.experiment = files.experiment();
    this.files = files;
    this.dbManager = dbManager;
    this.observer = observer;
  }

  /** Returns the points of one metric, or of all if its name is empty. */
  Map<String, List<MetricPoint>> read(TrialRecord trial, String metric) {
    observer.requireKept();
    Predicate<String> wanted = name -> metric.isEmpty() || name.equals(metric);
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
          log == null ? new TreeMap<>() : History.of(log).metrics(wanted);
      // What a program that the trial started has sent is in Katib's rows alone.
      if (log == null
          || trial.values(experiment.goal()).keySet().stream()
              .filter(wanted)
              .anyMatch(name -> !TrialMarks.isMark(name) && !points.containsKey(name))) {
        History.ofRows(
                ObjectiveRows.read(
                    trial, experiment.goal().metric(), metric, name -> rows(trial.name(), name)))
            .metrics(wanted)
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

  /** Returns each running trial's latest values from the host, or none if it has no pod now. */
  Map<String, Map<String, Double>> latest() {
    PodShell host = files.host();
    try {
      return host == null
          ? Map.of()
          : Json.MAPPER.readValue(
              host.run(
                  "read the latest metrics",
                  "cat " + SuggestionMain.LATEST + " 2>/dev/null || echo {}\n"),
              new TypeReference<Map<String, Map<String, Double>>>() {});
    } catch (JsonProcessingException e) {
      throw new KatibException("Cannot read the latest metrics: " + e.getOriginalMessage(), e);
    }
  }

  /** Returns the trial name under which format 2 keeps the rows that Katib's UI must not see. */
  static String aside(String trial) {
    return trial + "/undeclared";
  }

  private List<Observation> rows(String trial, String metric) {
    // Format 2 keeps the metrics that the Experiment does not declare under a second name.
    boolean split = experiment.format() == 2;
    boolean declared = experiment.goal().tracked().contains(metric);
    List<Observation> rows = new ArrayList<>();
    if (!split || declared || metric.isEmpty()) {
      rows.addAll(dbManager.read(trial, trial, metric));
    }
    if (split && !declared) {
      rows.addAll(dbManager.read(trial, aside(trial), metric));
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
    Path folder =
        files.fetch(
            "points/" + (trial.state().isFinished() ? key(trial) : ""),
            batch.stream().map(each -> PodHost.logName(each.name())).toList());
    Bytes own = log(folder, trial);
    if (trial.state().isFinished()) {
      for (TrialRecord each : batch) {
        finished.put(key(each), log(folder, each));
      }
      return own;
    }
    // The next running trial's log takes the place of this one's file.
    Bytes copy = new Bytes();
    copy.appendAll(own);
    return copy;
  }

  private static Bytes log(Path folder, TrialRecord trial) {
    return Bytes.open(folder.resolve(PodHost.logName(trial.name())));
  }

  /** A Trial that is deleted comes back under its name, and ends at another time. */
  private static String key(TrialRecord trial) {
    return trial.name() + " " + trial.finishedMillis();
  }
}
