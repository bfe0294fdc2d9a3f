package io.katib4j.tune.internal.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.LogWatch;
import io.katib4j.KatibException;
import io.katib4j.internal.Address;
import io.katib4j.internal.Log;
import io.katib4j.internal.Settings;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An Experiment on Katib. */
final class ClusterRun implements Run {
  private static final long REFRESH_NANOS = MILLISECONDS.toNanos(600);

  /** How long the API server may be away before a wait gives up. */
  private static final long OUTAGE_NANOS = TimeUnit.MINUTES.toNanos(10);

  /** A server that has just started refuses everyone until it has read its roles. */
  private static final long REFUSAL_NANOS = SECONDS.toNanos(10);

  private final Kube kube;
  private final ClusterSettings settings;
  private final JsonNode created;
  private final Observer observer;
  private final DbManagerAccess dbManager;
  private @Nullable Snapshot last;
  private long refreshedNanos;
  private long answeredNanos = System.nanoTime();
  private long unrefusedNanos = System.nanoTime() - REFUSAL_NANOS;
  private boolean windingDown;

  ClusterRun(Kube kube, ClusterSettings settings, JsonNode experiment) {
    this.kube = kube;
    this.settings = settings;
    this.created = experiment;
    this.observer = new Observer(kube, experiment);
    Address pushedTo =
        template()
            .at("/spec/containers/0/env")
            .valueStream()
            .filter(
                variable ->
                    isOurs() && variable.path("name").asText().equals(Settings.DB_MANAGER_ADDRESS))
            .findFirst()
            .map(variable -> Address.parse(variable.path("value").asText()))
            .orElse(settings.dbManager());
    this.dbManager = new DbManagerAccess(kube, pushedTo);
  }

  @Override
  public String name() {
    return Kube.nameOf(created);
  }

  @Override
  public Snapshot snapshot() {
    return observer.snapshot(false);
  }

  @Override
  public Snapshot poll(Duration wait) throws InterruptedException {
    NANOSECONDS.sleep(wait.toNanos());
    return refresh(wait.isZero());
  }

  @Override
  public void setBudget(Budget budget) {
    Snapshot now = snapshot();
    int active = now.trials().size() - now.finished();
    if (budget.parallelTrials() < Math.min(active, now.study().budget().parallelTrials())) {
      throw new KatibException(
          "Cannot lower the parallel trials of "
              + name()
              + " to "
              + budget.parallelTrials()
              + " while "
              + active
              + " are under way: Katib would delete its newest trials, finished ones too. Delete"
              + " the experiment and start another, or let it run.");
    }
    try {
      kube.patch(
          Kube.Kind.EXPERIMENTS,
          name(),
          Json.object().set("spec", ExperimentWriter.budget(budget)));
    } catch (KubeException e) {
      throw e.reason.contains("resumePolicy")
          ? new KatibException(
              "Cannot change the budget of "
                  + name()
                  + ": it has finished, and Katib restarts only an experiment that used up its"
                  + " trials and was created with resumePolicy(LONG_RUNNING) or FROM_VOLUME. Start"
                  + " a new one.",
              e)
          : e;
    }
  }

  @Override
  public void resume() {
    // Katib drives it, so it is never interrupted.
  }

  @Override
  public void delete() {
    observer.close();
    kube.delete(Kube.Kind.EXPERIMENTS, name());
    if (observer.reader().study(created).stopping() != null) {
      dbManager.deleteRungs(key());
    }
    // Its name stays taken until Katib has removed its finalizer.
    for (int i = 0; i < 50 && !kube.get(Kube.Kind.EXPERIMENTS, name()).isMissingNode(); i++) {
      LockSupport.parkNanos(MILLISECONDS.toNanos(200));
    }
  }

  @Override
  public List<MetricPoint> history(TrialRecord trial, String metric) {
    return MetricSummary.history(dbManager.read(trial.name(), metric), metric);
  }

  @Override
  public String log(TrialRecord trial) {
    String pod = startedPod(trial);
    return pod == null ? "" : kube.log(pod, container(), 0);
  }

  @Override
  public void followLog(TrialRecord trial, Consumer<String> lines) throws InterruptedException {
    String pod = startedPod(trial);
    for (Set<String> told = new HashSet<>(); pod == null; pod = startedPod(trial)) {
      Snapshot snapshot = poll(Duration.ofSeconds(1));
      snapshot.notes().stream().filter(told::add).forEach(Notices::say);
      if (snapshot.obstacle() != null) {
        throw new KatibException(snapshot.obstacle());
      }
      if (snapshot.trials().stream()
          .anyMatch(each -> each.name().equals(trial.name()) && each.state().isFinished())) {
        log(trial).lines().forEach(lines);
        return;
      }
    }
    try (LogWatch watch = kube.pod(pod).inContainer(container()).watchLog();
        BufferedReader reader =
            new BufferedReader(new InputStreamReader(watch.getOutput(), UTF_8))) {
      reader.lines().forEach(lines);
    } catch (KubernetesClientException e) {
      throw kube.failure("follow the log of", Kube.Kind.PODS, e);
    } catch (IOException | UncheckedIOException e) {
      throw new KatibException(
          "Following the log of " + trial.name() + " broke off: " + e + ". Follow it again.", e);
    }
  }

  @Override
  public Path output(TrialRecord trial) {
    if (!isOurs() || !template().at("/spec/volumes/0/name").asText().equals(PodTemplates.VOLUME)) {
      throw new KatibException(
          "Cannot fetch the output of "
              + trial.name()
              + ": only volume delivery keeps it. Leave imageRepository unset, or have"
              + " the objective write to a claim that mountClaim(...) mounts.");
    }
    try (HelperPod helper = HelperPod.start(kube, template(), settings.startTimeout())) {
      boolean atTheRoot = ExperimentReader.annotation(created, ExperimentWriter.FORMAT).equals("1");
      return new Volume(helper)
          .download(
              (atTheRoot ? "" : Volume.FOLDER + "/") + "outputs/" + key() + "/" + trial.name());
    }
  }

  @Override
  public List<Map<String, String>> suggestions() {
    return kube.get(Kube.Kind.SUGGESTIONS, name())
        .at("/status/suggestions")
        .valueStream()
        .map(each -> observer.reader().parameters(each.path("parameterAssignments")))
        .toList();
  }

  @Override
  public List<String> events() {
    Observed observed = observer.observe(false);
    return kube.list(Kube.Kind.EVENTS, "").stream()
        .filter(Diagnosis.concerns(observed, observed.trials().stream().map(Kube::nameOf).toList()))
        .map(
            event ->
                Diagnosis.timeOf(event)
                    + " "
                    + Stream.of(
                            "/type",
                            "/involvedObject/kind",
                            "/involvedObject/name",
                            "/reason",
                            "/message")
                        .map(field -> event.at(field).asText())
                        .collect(joining(" ")))
        .sorted()
        .toList();
  }

  private synchronized Snapshot refresh(boolean newWait) {
    long now = System.nanoTime();
    if (!newWait && last != null && now - refreshedNanos < REFRESH_NANOS) {
      return last;
    }
    if (newWait) {
      answeredNanos = now;
    }
    try {
      last = observer.snapshot(true);
      answeredNanos = System.nanoTime();
      unrefusedNanos = answeredNanos;
      windDown(last);
    } catch (KubeException e) {
      if (e.mayHeal()) {
        unrefusedNanos = System.nanoTime();
      }
      // From the start of this call, whose own retries may have spanned the restart.
      if (now - unrefusedNanos > REFUSAL_NANOS || now - answeredNanos > OUTAGE_NANOS) {
        throw e;
      }
      Study study = last != null ? last.study() : observer.reader().study(created);
      last =
          new Snapshot(
              study,
              ExperimentState.RUNNING,
              "",
              last != null ? last.trials() : List.of(),
              List.of(e.getMessage() + " Trying again."),
              null);
    }
    refreshedNanos = System.nanoTime();
    return last;
  }

  /** Applies the two endings that Katib has no field for, by lowering the counts that it has. */
  private void windDown(Snapshot snapshot) {
    Budget budget = snapshot.study().budget();
    // Katib accepts a change only if it leaves room for one more trial.
    int least = snapshot.trials().size() + 1;
    if (windingDown
        || !isOurs()
        || snapshot.state() != ExperimentState.RUNNING
        || least >= budget.maxTrials()) {
      return;
    }
    Long timeBudget = snapshot.study().limits().timeBudgetMillis();
    int failed = snapshot.count(TrialState.FAILED);
    Budget lower = null;
    if (budget.hopeless(snapshot.finished(), failed)) {
      lower = new Budget(budget.maxTrials(), budget.parallelTrials(), failed);
    } else if (timeBudget != null
        && budget.maxTrials() == observer.reader().firstBudget().maxTrials()
        && System.currentTimeMillis() - Kube.millis(created.at("/metadata/creationTimestamp"))
            > timeBudget) {
      Integer maxFailed = budget.maxFailedTrials();
      lower =
          new Budget(
              least,
              Math.min(least, budget.parallelTrials()),
              maxFailed == null ? null : Math.min(least, maxFailed));
    }
    try {
      if (lower != null) {
        setBudget(lower);
        windingDown = true;
      }
    } catch (KatibException e) {
      // Katib started another trial meanwhile, or has ended the experiment itself.
      Log.info("Cannot end " + name() + " early yet: " + e.getMessage());
    }
  }

  /** Returns the trial's pod once it has a log, or null before that. */
  private @Nullable String startedPod(TrialRecord trial) {
    List<JsonNode> pods =
        kube.list(Kube.Kind.PODS, Kube.labelled(Observed.TRIAL_LABEL + "=" + trial.name()));
    JsonNode pod =
        new Observed(created, Json.MAPPER.missingNode(), List.of(), pods)
            .podsByTrial()
            .get(trial.name());
    if (pod == null && trial.state().isFinished()) {
      throw new KatibException(
          "Cannot read the log of "
              + trial.name()
              + ": its pod is gone. Pods are kept with retain(true), unless they are evicted.");
    }
    return pod == null || pod.at("/status/phase").asText().equals("Pending")
        ? null
        : Kube.nameOf(pod);
  }

  private String container() {
    return created.at("/spec/trialTemplate/primaryContainerName").asText();
  }

  private JsonNode template() {
    return created.at("/spec/trialTemplate/trialSpec/spec/template");
  }

  private String key() {
    return ExperimentReader.annotation(created, ExperimentWriter.KEY);
  }

  private boolean isOurs() {
    return !key().isEmpty();
  }
}
