package io.katib4j.tune.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.internal.Names;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Turns Katib's Trials into records. A finished one is read once, since that can take its log. */
final class TrialReader {
  private final Kube kube;
  private final ExperimentReader experiment;
  private final Map<String, TrialRecord> finished = new HashMap<>();

  TrialReader(Kube kube, ExperimentReader experiment) {
    this.kube = kube;
    this.experiment = experiment;
  }

  List<TrialRecord> read(Observed observed) {
    Study study = experiment.study(observed.experiment());
    Map<String, JsonNode> pods = observed.podsByTrial();
    List<TrialRecord> records = new ArrayList<>();
    for (JsonNode trial : observed.trials()) {
      String name = Kube.nameOf(trial);
      TrialRecord record = finished.get(name);
      if (record == null || record.number() != records.size() + 1) {
        record =
            read(
                records.size() + 1,
                trial,
                pods.getOrDefault(name, Json.MAPPER.missingNode()),
                observed,
                study);
      }
      // Katib may still add the observation of a trial that it has stopped.
      boolean settled = record.state() != TrialState.EARLY_STOPPED || !record.metrics().isEmpty();
      if (record.state().isFinished() && settled) {
        finished.put(name, record);
      }
      records.add(record);
    }
    return records;
  }

  private TrialRecord read(
      int number, JsonNode trial, JsonNode pod, Observed observed, Study study) {
    String name = Kube.nameOf(trial);
    Map<String, String> parameters = experiment.parameters(trial.at("/spec/parameterAssignments"));
    long started =
        Kube.millis(
            pod.at("/status/startTime").isTextual()
                ? pod.at("/status/startTime")
                : trial.at("/status/startTime"));
    Map<String, MetricSummary> metrics = new LinkedHashMap<>();
    for (JsonNode metric : trial.at("/status/observation/metrics")) {
      double[] values =
          Stream.of("min", "max", "latest")
              .mapToDouble(field -> MetricSummary.parse(metric.path(field).asText()))
              .toArray();
      if (Arrays.stream(values).anyMatch(Double::isFinite)) {
        metrics.put(
            metric.path("name").asText(), new MetricSummary(values[0], values[1], values[2]));
      }
    }
    MetricSummary mark = metrics.remove(TrialPlan.STOPPED_METRIC);
    TrialState state;
    String message;
    if (Kube.is(trial, "Failed")
        || Kube.is(trial, "Killed")
        || Kube.is(trial, "MetricsUnavailable")) {
      state = TrialState.FAILED;
      message = failure(trial, pod, observed.primaryContainer(), study);
      metrics.clear();
    } else if (Kube.is(trial, "EarlyStopped")
        && !(metrics.isEmpty() && observed.awaitsStoppedTrials())) {
      state = TrialState.EARLY_STOPPED;
      message = Kube.condition(trial, "EarlyStopped").path("message").asText();
    } else if (Kube.is(trial, "Succeeded")) {
      state = mark == null ? TrialState.SUCCEEDED : TrialState.EARLY_STOPPED;
      message = mark == null ? "" : TrialRecord.stoppedAt(mark);
    } else {
      boolean pending = pod.isMissingNode() || pod.at("/status/phase").asText().equals("Pending");
      return TrialRecord.open(
          number,
          name,
          pending ? TrialState.PENDING : TrialState.RUNNING,
          "",
          parameters,
          pending ? 0 : started);
    }
    return new TrialRecord(
        number,
        name,
        state,
        message,
        parameters,
        metrics,
        started,
        Math.max(started, Kube.millis(trial.at("/status/completionTime"))),
        Map.of());
  }

  private String failure(JsonNode trial, JsonNode watched, String container, Study study) {
    if (Kube.is(trial, "MetricsUnavailable")) {
      return "The objective metric "
          + Names.quote(study.goal().metric())
          + " was never reported to Katib, though the job ended well."
          + " Check the metric's name, and that the collector kind matches how the code reports.";
    }
    // The watch of pods may lag behind that of trials.
    JsonNode now =
        watched.isMissingNode() ? watched : kube.get(Kube.Kind.PODS, Kube.nameOf(watched));
    String told =
        PodDiagnosis.failure(kube, now.isMissingNode() ? watched : now, container, study.limits());
    String katibs =
        Kube.condition(trial, Kube.is(trial, "Killed") ? "Killed" : "Failed")
            .path("message")
            .asText();
    if (katibs.contains("DisruptionTarget") && (told == null || !told.contains("evicted"))) {
      return PodDiagnosis.evicted(katibs);
    }
    return told != null
        ? told
        : katibs + ". Its pod is gone, so no more is known; retain(true) keeps pods.";
  }
}
