package io.katib4j.tune.internal.cluster.katib;

import io.katib4j.KatibException;
import io.katib4j.KatibTimeoutException;
import io.katib4j.tune.internal.Advice;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.cluster.kube.Job;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Stops and resumes an experiment. Katib has no such thing, so its trials' Jobs are suspended:
 * their pods end, and they keep the places that new trials would need. Our service loses its pod
 * too.
 */
final class Brake {
  private static final Duration LIMIT = Duration.ofMinutes(3);
  private static final Duration QUIET = Duration.ofSeconds(10);

  private final Kube kube;
  private final Observer observer;
  private final DbManagerAccess dbManager;

  Brake(Kube kube, Observer observer, DbManagerAccess dbManager) {
    this.dbManager = dbManager;
    this.kube = kube;
    this.observer = observer;
  }

  void stop() {
    Standing standing = observer.look(false);
    ExperimentView experiment = standing.experiment();
    if (standing.hasEnded()) {
      return;
    }
    if (!experiment.workloadKind().matches("(Job)?")) {
      throw new KatibException(
          "Cannot stop the experiment "
              + experiment.name()
              + ": its trials are of the kind "
              + experiment.workloadKind()
              + ", and only Jobs can be suspended. Let it run, or delete it.");
    }
    if (experiment.stoppedMillis() == 0) {
      kube.annotate(
          ExperimentView.KIND,
          experiment.name(),
          Map.of(Marks.STOPPED, Long.toString(kube.clock().millis())));
    }
    OwnService service =
        experiment.hasOwnService() && experiment.end() == null
            ? new OwnService(kube, experiment, standing.study())
            : null;
    if (service != null) {
      service.ensure(0);
    }
    long start = kube.clock().nanos();
    boolean told = false;
    // Twice in a row, since a trial that ends this very moment frees a place.
    for (int still = 0; still < 2; ) {
      String moving = hold(service);
      still = moving == null ? still + 1 : 0;
      if (moving != null && kube.clock().passed(start, LIMIT)) {
        throw new KatibTimeoutException(
            "Cannot be sure that the experiment "
                + experiment.name()
                + " has stopped: "
                + moving
                + ". It counts as stopped. Repeat "
                + Advice.STOP
                + ", resume it or delete it.");
      }
      if (moving != null && !told && kube.clock().passed(start, QUIET)) {
        Notices.say("Stopping " + experiment.name() + ": " + moving + ".");
        told = true;
      }
      kube.pause(Duration.ofMillis(500));
    }
    if (service == null && experiment.hasPod() && experiment.end() == null) {
      new OwnService(kube, experiment, standing.study()).ensure(0);
    }
  }

  void resume(Duration startTimeout) {
    Standing standing = observer.look(false);
    ExperimentView experiment = standing.experiment();
    if (experiment.stoppedMillis() == 0) {
      return;
    }
    List<TrialView> held =
        standing.observed().underWay().stream()
            .filter(
                trial -> {
                  Job job = kube.get(Kind.JOB, trial.name());
                  return job != null && job.isSuspended() && !job.hasEnded();
                })
            .toList();
    if (experiment.isOurs() && experiment.format() < 2) {
      // Katib would merge both runs. From format 2 on, a trial clears its own rows.

      dbManager.remove(experiment, held.stream().map(TrialView::name).toList());
    }
    held.forEach(trial -> suspend(trial, false));
    // The mark goes last, so that a client that dies here leaves something to resume.
    long paused =
        held.isEmpty() ? 0 : Math.max(0, kube.clock().millis() - experiment.stoppedMillis());
    ExperimentView resumed =
        kube.annotate(
            ExperimentView.KIND,
            experiment.name(),
            Map.of(
                Marks.STOPPED,
                "",
                Marks.PAUSED,
                Long.toString(experiment.pausedMillis() + paused)));
    if (resumed.hasPod() && resumed.end() == null && !standing.hasEnded()) {
      new OwnService(kube, resumed, standing.study()).wake(startTimeout);
    }
  }

  /** Suspends what runs, and returns why a trial may still be running or start, or null. */
  private @Nullable String hold(@Nullable OwnService service) {
    boolean mayAnswer = service == null || service.hasPod();
    Observed observed = observer.look(false).observed();
    String moving =
        observed.wantsMore() && (mayAnswer || !observed.hasAllTrials())
            ? "Katib is waiting for its suggestion service, and will then start a trial"
            : null;
    for (TrialView trial : observed.underWay()) {
      Job job = kube.get(Kind.JOB, trial.name());
      if (job != null && !job.isSuspended() && !job.hasEnded()) {
        suspend(trial, true);
      }
      if (job == null
          || !job.isSuspended()
          || job.hasEnded()
          || kube.list(Kind.POD, Map.of(TrialView.LABEL, trial.name())).stream()
              .anyMatch(pod -> !pod.hasFailed())) {
        moving = "the trial " + trial.name() + " has not ended yet";
      }
    }
    return moving;
  }

  private void suspend(TrialView trial, boolean suspended) {
    kube.patch(
        Kind.JOB, trial.name(), Json.object().set("spec", Json.object().put("suspend", suspended)));
  }
}
