package io.katib4j.tune.internal.cluster;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.KatibException;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Study;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads one experiment's state from the cluster, by lists or by watches. */
final class Observer implements AutoCloseable {
  private static final long EXAMINE_NANOS = SECONDS.toNanos(2);

  private final Kube kube;
  private final String name;
  private final String uid;
  private final ExperimentReader reader;
  private final TrialReader trialReader;
  private final Diagnosis diagnosis;
  private final Watched trials;
  private final Watched pods;
  private JsonNode suggestion = Json.MAPPER.missingNode();
  private List<Finding> findings = List.of();
  private long examinedNanos = System.nanoTime() - EXAMINE_NANOS;

  Observer(Kube kube, JsonNode experiment) {
    this.kube = kube;
    this.name = Kube.nameOf(experiment);
    this.uid = experiment.at("/metadata/uid").asText();
    this.reader = new ExperimentReader(experiment);
    this.trialReader = new TrialReader(kube, reader);
    this.diagnosis = new Diagnosis(kube);
    this.trials = new Watched(kube, Kube.Kind.TRIALS, name);
    this.pods = new Watched(kube, Kube.Kind.PODS, name);
  }

  ExperimentReader reader() {
    return reader;
  }

  synchronized Observed observe(boolean watch) {
    JsonNode experiment = kube.get(Kube.Kind.EXPERIMENTS, name);
    if (!experiment.at("/metadata/uid").asText().equals(uid) || Watched.isDeleted(experiment)) {
      throw new KatibException("The experiment " + name + " has been deleted.");
    }
    // A deleted namesake's trials can outlive it for a moment.
    List<JsonNode> found =
        trials.objects(watch).stream()
            .filter(trial -> trial.at("/metadata/ownerReferences/0/uid").asText(uid).equals(uid))
            .toList();
    if (!watch
        || found.isEmpty()
        || !order().keySet().containsAll(found.stream().map(Kube::nameOf).toList())) {
      suggestion = kube.get(Kube.Kind.SUGGESTIONS, name);
    }
    Map<String, Integer> order = order();
    Comparator<JsonNode> bySuggestion =
        Comparator.comparing(trial -> order.getOrDefault(Kube.nameOf(trial), Integer.MAX_VALUE));
    return new Observed(
        experiment,
        suggestion,
        found.stream().sorted(bySuggestion.thenComparing(Kube::nameOf)).toList(),
        pods.objects(watch));
  }

  synchronized Snapshot snapshot(boolean watch) {
    Observed observed = observe(watch);
    JsonNode experiment = observed.experiment();
    Study study = reader.study(experiment);
    List<TrialRecord> records = trialReader.read(observed);
    Snapshot running = new Snapshot(study, ExperimentState.RUNNING, "", records, List.of(), null);
    JsonNode ending =
        Kube.condition(experiment, Kube.is(experiment, "Failed") ? "Failed" : "Succeeded");
    String reason = ending.path("reason").asText();
    // Katib can end an experiment while trials run, and takes a moment to notice a larger budget.
    boolean restarting =
        reason.contains("MaxTrialsReached")
            && experiment.at("/status/trials").asInt() < study.budget().maxTrials();
    if (ending.isMissingNode() || restarting || running.finished() < records.size()) {
      if (System.nanoTime() - examinedNanos >= EXAMINE_NANOS) {
        findings = diagnosis.examine(observed, records);
        examinedNanos = System.nanoTime();
      }
      String obstacle =
          findings.stream()
              .filter(Finding::fatal)
              .findFirst()
              .map(finding -> obstacle(finding.text()))
              .orElse(null);
      return new Snapshot(
          study,
          ExperimentState.RUNNING,
          "",
          records,
          findings.stream().filter(each -> !each.fatal()).map(Finding::text).toList(),
          obstacle);
    }
    if (watch) {
      // The last word comes from a list, which cannot lag.
      Snapshot listed = snapshot(false);
      if (listed.state() != ExperimentState.RUNNING) {
        close();
      }
      return listed;
    }
    return ended(running, ending);
  }

  @Override
  public synchronized void close() {
    trials.close();
    pods.close();
  }

  private Snapshot ended(Snapshot last, JsonNode ending) {
    Study study = last.study();
    String message = ending.path("message").asText();
    if (Kube.is(suggestion, "Failed")) {
      String why =
          "The suggestion service failed: "
              + Kube.condition(suggestion, "Failed").path("message").asText()
              + ". Check the algorithm and its settings.";
      return new Snapshot(
          study,
          ExperimentState.FAILED,
          why,
          last.trials(),
          List.of(),
          last.trials().isEmpty() ? obstacle(why) : null);
    }
    int failed = last.count(TrialState.FAILED);
    boolean allFailed = failed > 0 && failed == last.trials().size();
    if (allFailed || ending.path("type").asText().equals("Failed")) {
      String first =
          last.trials().stream()
              .filter(trial -> trial.state() == TrialState.FAILED)
              .findFirst()
              .map(trial -> " The first failure: " + trial.message())
              .orElse("");
      return new Snapshot(
          study,
          ExperimentState.FAILED,
          (allFailed ? "Every trial failed" : message) + "." + first,
          last.trials(),
          List.of(),
          null);
    }
    return new Snapshot(
        study, ExperimentState.SUCCEEDED, message + ".", last.trials(), List.of(), null);
  }

  private String obstacle(String cause) {
    return "The experiment "
        + name
        + " cannot go on. "
        + cause
        + " It stays in the cluster until delete(\""
        + name
        + "\").";
  }

  private Map<String, Integer> order() {
    Map<String, Integer> order = new HashMap<>();
    suggestion
        .at("/status/suggestions")
        .forEach(each -> order.put(each.path("name").asText(), order.size()));
    return order;
  }
}
