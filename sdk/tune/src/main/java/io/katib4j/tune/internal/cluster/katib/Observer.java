package io.katib4j.tune.internal.cluster.katib;

import io.katib4j.ExperimentNotFoundException;
import io.katib4j.tune.internal.cluster.kube.Finding;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeObject;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.cluster.kube.Watched;
import io.katib4j.tune.internal.run.Snapshot;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Reads one experiment's state from the cluster, by lists or by watches. It changes nothing. */
final class Observer implements AutoCloseable {
  private static final Duration EXAMINE_INTERVAL = Duration.ofSeconds(2);

  private final Kube kube;
  private final ExperimentView created;
  private final ExperimentReader reader;
  private final TrialReader trialReader;
  private final Diagnosis diagnosis;
  private final Watched<TrialView> trials;
  private final Watched<Pod> pods;
  private SuggestionView suggestion = SuggestionView.NONE;
  private List<Finding> findings = List.of();
  private long examinedNanos;

  Observer(HostFiles files) {
    ExperimentView experiment = files.experiment;
    this.kube = files.kube;
    this.created = experiment;
    this.reader =
        new ExperimentReader(
            experiment, study -> ObjectiveSecret.opened(files.kube, experiment, study));
    this.trialReader = new TrialReader(files, reader);
    this.diagnosis = new Diagnosis(kube);
    Map<String, String> labels = Map.of(ExperimentView.LABEL, experiment.name());
    this.trials = new Watched<>(kube, TrialView.KIND, labels);
    this.pods = new Watched<>(kube, Kind.POD, labels);
    this.examinedNanos = kube.clock().nanos() - EXAMINE_INTERVAL.toNanos();
  }

  ExperimentReader reader() {
    return reader;
  }

  /** Returns how things stand. The last word comes from lists, which cannot lag. */
  synchronized KatibState look(boolean watch) {
    Observed observed = observe(watch);
    KatibState standing =
        KatibState.of(observed, reader, trialReader.read(observed), kube.clock().millis());
    if (!watch || standing.isRunning()) {
      return standing;
    }
    KatibState listed = look(false);
    if (!listed.isRunning()) {
      close();
    }
    return listed;
  }

  /** Returns the same for users, with what holds it up. */
  synchronized Snapshot snapshot(KatibState standing, List<Finding> known) {
    if (standing.isRunning() && kube.clock().passed(examinedNanos, EXAMINE_INTERVAL)) {
      findings = diagnosis.examine(standing.observed(), standing.trials());
      examinedNanos = kube.clock().nanos();
    }
    return standing.snapshot(
        Stream.concat(known.stream(), standing.isRunning() ? findings.stream() : Stream.empty())
            .toList());
  }

  synchronized boolean isOverQuota() {
    return findings.stream().anyMatch(Finding::overQuota);
  }

  @Override
  public synchronized void close() {
    trials.close();
    pods.close();
  }

  /** Returns the Experiment as it is now, and throws if it has been deleted. */
  ExperimentView requireKept() {
    ExperimentView experiment = kube.get(ExperimentView.KIND, created.name());
    if (experiment == null || !experiment.uid().equals(created.uid()) || experiment.isDeleted()) {
      throw new ExperimentNotFoundException(
          "The experiment " + created.name() + " has been deleted.");
    }
    return experiment;
  }

  private Observed observe(boolean watch) {
    ExperimentView experiment = requireKept();
    // A deleted namesake's trials can outlive it for a moment.
    List<TrialView> found =
        trials.objects(watch).stream()
            .filter(trial -> trial.ownerUid().isEmpty() || trial.ownerUid().equals(created.uid()))
            .toList();
    // It can be a megabyte long, so it is read only when it may have changed.
    if (!watch
        || new Observed(experiment, suggestion, found, List.of()).wantsMore()
        || !suggestion
            .order()
            .keySet()
            .containsAll(found.stream().map(KubeObject::name).toList())) {
      suggestion = SuggestionView.of(kube, created.name());
    }
    Map<String, Integer> order = suggestion.order();
    Comparator<TrialView> bySuggestion =
        Comparator.comparing(trial -> order.getOrDefault(trial.name(), Integer.MAX_VALUE));
    return new Observed(
        experiment,
        suggestion,
        found.stream().sorted(bySuggestion.thenComparing(KubeObject::name)).toList(),
        Stream.concat(pods.deleted().stream(), pods.objects(watch).stream()).toList());
  }
}
