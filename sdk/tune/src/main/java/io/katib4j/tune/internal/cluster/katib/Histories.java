package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.report.LogRows;
import io.katib4j.internal.trial.Output;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.proto.Observation;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.delivery.Courier;
import io.katib4j.tune.internal.cluster.delivery.DeliverySettings;
import io.katib4j.tune.internal.cluster.delivery.PodShell;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.host.History;
import io.katib4j.tune.internal.host.PodHost;
import io.katib4j.tune.internal.run.Outputs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads an experiment's points. They are whole in the logs on its claim. With no claim, a trial
 * that has ended leaves its log in Katib's database. All others have only Katib's rows.
 */
final class Histories {
  /** A pod takes seconds to start, so it brings the logs of this many finished trials at once. */
  private static final int BATCH = 500;

  private final Kube kube;
  private final ExperimentView experiment;
  private final DeliverySettings delivery;
  private final DbManagerAccess dbManager;
  private final Observer observer;
  private final Map<String, Bytes> finished = new HashMap<>();

  Histories(
      Kube kube,
      ExperimentView experiment,
      DeliverySettings delivery,
      DbManagerAccess dbManager,
      Observer observer) {
    this.kube = kube;
    this.experiment = experiment;
    this.delivery = delivery;
    this.dbManager = dbManager;
    this.observer = observer;
  }

  /** Returns the points of one metric, or of all if its name is empty. */
  Map<String, List<MetricPoint>> read(TrialRecord trial, String metric) {
    observer.requireKept();
    Predicate<String> wanted = name -> metric.isEmpty() || name.equals(metric);
    try {
      Bytes log =
          !experiment.hasHost()
              ? null
              : experiment.hasLogsOnClaim()
                  ? fromClaim(trial)
                  : trial.state().isFinished()
                      ? LogRows.read(
                          dbManager.read(trial.name(), LogRows.aside(trial.name()), LogRows.METRIC))
                      : null;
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
        History.ofRows(rows(trial.name(), metric)).metrics(wanted).forEach(points::putIfAbsent);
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
    PodShell host = host();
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

  private List<Observation> rows(String trial, String metric) {
    // Format 2 keeps the metrics that the Experiment does not declare under a second name.
    boolean split = experiment.format() == 2;
    boolean declared = experiment.goal().tracked().contains(metric);
    List<Observation> rows = new ArrayList<>();
    if (!split || declared || metric.isEmpty()) {
      rows.addAll(dbManager.read(trial, trial, metric));
    }
    if (split && !declared) {
      rows.addAll(dbManager.read(trial, LogRows.aside(trial), metric));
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
          .limit(BATCH - 1)
          .forEach(batch::add);
    }
    List<String> names =
        batch.stream()
            .flatMap(each -> Stream.of(spoolName(each), PodHost.logName(each.name())))
            .toList();
    Path folder =
        Outputs.temporary(
            experiment.key() + "/points/" + (trial.state().isFinished() ? key(trial) : ""),
            target -> fetch(names, target));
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

  private void fetch(List<String> names, Path target) throws IOException {
    Courier courier = new Courier(kube, delivery);
    PodShell host = host();
    try {
      courier.fetchFiles(experiment.trialPod(), experiment.key(), host, names, target);
    } catch (KatibException e) {
      if (host == null) {
        throw e;
      }
      // The host's pod goes when the experiment ends.
      courier.fetchFiles(experiment.trialPod(), experiment.key(), null, names, target);
    }
  }

  private @Nullable PodShell host() {
    return kube.list(Kind.POD, HostObjects.selector(experiment)).stream()
        .filter(pod -> pod.isLive() && pod.isRunning())
        .findFirst()
        .map(pod -> new PodShell(kube, pod.name(), HostObjects.CONTAINER))
        .orElse(null);
  }

  private static Bytes log(Path folder, TrialRecord trial) throws IOException {
    return History.better(
        Bytes.open(folder.resolve(spoolName(trial))),
        Bytes.open(folder.resolve(PodHost.logName(trial.name()))));
  }

  private static String spoolName(TrialRecord trial) {
    return Output.spool(Path.of(trial.name())).toString();
  }

  /** A Trial that is deleted comes back under its name, and ends at another time. */
  private static String key(TrialRecord trial) {
    return trial.name() + " " + trial.finishedMillis();
  }
}
