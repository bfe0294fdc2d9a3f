package io.katib4j.tune.internal.cluster.katib;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.internal.Names;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.cluster.kube.PodDiagnosis;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Deaths;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns Katib's Trials into records. A finished one is read once, since that can take its log. */
final class TrialReader {
  private final Kube kube;
  private final ExperimentReader reader;
  private final Map<String, TrialRecord> finished = new HashMap<>();

  TrialReader(Kube kube, ExperimentReader reader) {
    this.kube = kube;
    this.reader = reader;
  }

  List<TrialRecord> read(Observed observed) {
    Map<String, Pod> pods = observed.podsByTrial();
    List<TrialRecord> records = new ArrayList<>();
    for (TrialView trial : observed.trials()) {
      // A Trial that is deleted comes back under its name, and runs again.
      TrialRecord record = finished.get(trial.uid());
      if (record == null || record.number() != records.size() + 1) {
        record = read(records.size() + 1, trial, pods.get(trial.name()), observed.experiment());
      }
      // Katib may still add the observation of a trial that it has stopped.
      boolean settled = record.state() != TrialState.EARLY_STOPPED || !record.metrics().isEmpty();
      if (record.state().isFinished() && settled) {
        finished.put(trial.uid(), record);
      }
      records.add(record);
    }
    return records;
  }

  private TrialRecord read(
      int number, TrialView trial, @Nullable Pod pod, ExperimentView experiment) {
    Map<String, String> parameters = reader.parameters(trial.assignments());
    long started =
        pod != null && pod.startedMillis() != 0 ? pod.startedMillis() : trial.startedMillis();
    long ended = Math.max(started, trial.finishedMillis());
    TrialRecord running =
        TrialRecord.open(number, trial.name(), TrialState.RUNNING, "", parameters, started);
    Map<String, MetricSummary> metrics = trial.metrics();
    if (trial.hasFailed() || (trial.is("Succeeded") && !trial.is("EarlyStopped"))) {
      return Judge.finish(
          running,
          reader.first().goal(),
          trial.hasFailed() ? failure(trial, pod, experiment) : null,
          metrics,
          ended);
    }
    // Katib reads the metrics of a trial that it has stopped only while the Job exists.
    boolean metricsMayCome =
        metrics.isEmpty() && experiment.retainsJobs() && experiment.end() == null;
    if (trial.is("EarlyStopped") && !metricsMayCome) {
      return new TrialRecord(
          number,
          trial.name(),
          TrialState.EARLY_STOPPED,
          trial.message("EarlyStopped"),
          parameters,
          metrics,
          started,
          ended);
    }
    return pod == null || pod.isPending() || pod.isDeleted()
        ? TrialRecord.open(number, trial.name(), TrialState.PENDING, "", parameters, 0)
        : running;
  }

  private String failure(TrialView trial, @Nullable Pod watched, ExperimentView experiment) {
    Study study = reader.first();
    if (trial.is("MetricsUnavailable")) {
      return "The objective metric "
          + Names.quote(study.goal().metric())
          + " was never reported to Katib, though the job ended well."
          + " Check the metric's name, and that the collector kind matches how the code reports.";
    }
    // The watch of pods may lag behind that of trials.
    Pod culprit = watched == null ? null : culprit(trial, watched, experiment);
    String told =
        culprit == null
            ? null
            : PodDiagnosis.failure(
                kube, culprit, experiment.primaryContainer(), study.limits().trialTimeoutMillis());
    if (culprit != null && told != null && study.resources().workers() > 1) {
      told = Deaths.ofRank(TrialJob.rank(culprit), told);
    }
    String katibs = trial.message(trial.is("Killed") ? "Killed" : "Failed");
    if (katibs.contains("DisruptionTarget") && (told == null || !told.contains("evicted"))) {
      return PodDiagnosis.evicted(katibs);
    }
    return told != null
        ? told
        : katibs + ". Its pod is gone, so no more is known; retain(true) keeps pods.";
  }

  private Pod culprit(TrialView trial, Pod watched, ExperimentView experiment) {
    return requireNonNullElse(
        TrialJob.culprit(
            kube.list(Kind.POD, Map.of(TrialView.LABEL, trial.name())),
            experiment.primaryContainer()),
        watched);
  }
}
