package io.katib4j.tune.internal.cluster.katib;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.internal.trial.ExitCodes;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.cluster.kube.PodDiagnosis;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.host.TrialPods;
import io.katib4j.tune.internal.porter.GpuWatch;
import io.katib4j.tune.internal.run.Deaths;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns Katib's Trials into records. A finished one is read once, since that can take its log. */
final class TrialReader {
  private final Kube kube;
  private final ExperimentReader reader;
  private final Map<String, TrialRecord> finished = new HashMap<>();

  private final HostFiles files;
  private final Map<String, List<TrialPods.Known>> stored = new HashMap<>();
  private boolean warnedOfGpu;

  TrialReader(HostFiles files, ExperimentReader reader) {
    this.kube = files.kube;
    this.files = files;
    this.reader = reader;
  }

  List<TrialRecord> read(Observed observed) {
    Map<String, Pod> pods = observed.podsByTrial();
    List<TrialRecord> records = new ArrayList<>();
    for (TrialView trial : observed.trials()) {
      // A Trial that is deleted comes back under its name, and runs again.
      TrialRecord record = finished.get(trial.uid());
      if (record == null || record.number() != records.size() + 1) {
        record = read(records.size() + 1, trial, pods.get(trial.name()), observed);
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

  private TrialRecord read(int number, TrialView trial, @Nullable Pod pod, Observed observed) {
    ExperimentView experiment = observed.experiment();
    if (!warnedOfGpu && pod != null && pod.lastWords().startsWith(GpuWatch.UNUSED)) {
      warnedOfGpu = true;
      Log.warn(trial.name() + ": " + pod.lastWords());
    }
    Map<String, String> parameters = reader.parameters(trial.assignments());
    long started =
        pod != null && pod.startedMillis() != 0 ? pod.startedMillis() : trial.startedMillis();
    long ended = Math.max(started, trial.finishedMillis());
    TrialRecord running =
        TrialRecord.open(number, trial.name(), TrialState.RUNNING, "", parameters, started);
    Map<String, MetricSummary> metrics = trial.metrics();
    if (trial.hasFailed() || (trial.is("Succeeded") && !trial.is("EarlyStopped"))) {
      TrialRecord done =
          Judge.finish(
              running,
              reader.first().goal(),
              trial.hasFailed() ? failure(trial, pod, observed) : null,
              metrics,
              ended);
      return trial.hasFailed() || experiment.format() < 4
          ? done
          : done.withMessage((done.message() + " " + remark(trial, observed)).strip());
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

  /** Returns what the pods of a trial that has succeeded had to add, such as a lost output. */
  private String remark(TrialView trial, Observed observed) {
    List<Pod> pods = observed.podsOf(trial.name());
    // The watch of pods may lag behind that of trials.
    return (pods.stream().anyMatch(Pod::isLive)
            ? kube.list(Kind.POD, Map.of(TrialView.LABEL, trial.name()))
            : pods)
        .stream().filter(Pod::hasSucceeded).map(Pod::lastWords).distinct().collect(joining(" "));
  }

  private String failure(TrialView trial, @Nullable Pod watched, Observed observed) {
    ExperimentView experiment = observed.experiment();
    Study study = reader.first();
    if (trial.is("MetricsUnavailable")) {
      return "The objective metric "
          + Names.quote(study.goal().metric())
          + " was never reported to Katib, though the job ended well."
          + " Check the metric's name, and that the collector kind matches how the code reports.";
    }
    // The watch of pods may lag behind that of trials.
    Pod culprit = culprit(trial, watched, experiment);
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
    if (told != null) {
      return told;
    }
    try {
      told = experiment.hasLogsOnClaim() ? storedFailure(trial, observed) : null;
    } catch (IOException | KatibException e) {
      return katibs
          + ". Its pod is gone, and the claim, which knows more, cannot be read. "
          + e.getMessage();
    }
    return told != null
        ? told
        : katibs + ". Its pod is gone, so no more is known; retain(true) keeps pods.";
  }

  /** Returns the cause that the host has kept, or null if no pod reached it. */
  private @Nullable String storedFailure(TrialView trial, Observed observed) throws IOException {
    if (!stored.containsKey(trial.name())) {
      stored.putAll(
          files.pods(
              Stream.concat(
                      Stream.of(trial),
                      observed.trials().stream()
                          .filter(each -> each.hasFailed() && !finished.containsKey(each.uid())))
                  .map(TrialView::name)
                  .distinct()
                  .limit(HostFiles.BATCH)
                  .toList()));
    }
    int workers = reader.first().resources().workers();
    TrialPods.Known pod = TrialPods.culprit(requireNonNull(stored.remove(trial.name())), workers);
    if (pod == null) {
      return null;
    }
    Long timeout = reader.first().limits().trialTimeoutMillis();

    // Kubernetes keeps both times to the second.
    boolean late =
        timeout != null && trial.finishedMillis() - trial.startedMillis() + 1_000 >= timeout;
    String cause =
        timeout != null && late && pod.exited(ExitCodes.TERMINATED)
            ? Deaths.withUnfinished(Deaths.timedOut(timeout), pod.cause())
            : pod.cause();
    return workers > 1 ? Deaths.ofRank(pod.rank(), cause) : cause;
  }

  private @Nullable Pod culprit(TrialView trial, @Nullable Pod watched, ExperimentView experiment) {
    Pod listed =
        TrialJob.culprit(
            kube.list(Kind.POD, Map.of(TrialView.LABEL, trial.name())),
            experiment.primaryContainer());
    return listed != null ? listed : watched;
  }
}
