package io.katib4j.tune.internal.cluster.katib;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.KatibTimeoutException;
import io.katib4j.tune.internal.Advice;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.cluster.kube.Job;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.Pod;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stops and resumes an experiment. Katib has no such thing, so its trials' Jobs are held: their
 * pods end, and they keep the places that new trials would need. The experiment's pod goes once it
 * has their checkpoints.
 */
final class StopAndResume {
  private static final Duration LIMIT = Duration.ofMinutes(3);
  private static final Duration QUIET = Duration.ofSeconds(10);

  /** Longer than an evicted host's pod keeps its share of the quota from its own successor. */
  private static final Duration STARVED = Duration.ofSeconds(20);

  /**
   * A held Job's annotation, with the parallelism that it had. Kueue would undo a mere suspension.
   */
  private static final String HELD = "katib4j.io/held";

  private final Kube kube;
  private final Observer observer;

  /** Since when the host has been seen with no pod. */
  private @Nullable Long awayNanos;

  private boolean mayHold = true;

  StopAndResume(Kube kube, Observer observer) {
    this.kube = kube;
    this.observer = observer;
  }

  void stop() {
    KatibState standing = observer.look(false);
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
          Map.of(Annotations.STOPPED, Long.toString(kube.clock().millis())));
    }
    HostPod host = new HostPod(kube, experiment, standing.study());
    if (experiment.hasPod()) {
      awaitStill(experiment, () -> holdTrials(observer.look(false).observed()), 1);
      host.rest();
    }
    // Twice in a row, since a trial that ends this very moment frees a place.
    awaitStill(experiment, () -> hold(host), 2);
  }

  private void awaitStill(ExperimentView experiment, Supplier<@Nullable String> hold, int times) {
    long start = kube.clock().nanos();
    boolean told = false;
    for (int still = 0; still < times; ) {
      String moving = hold.get();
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
  }

  void resume(Duration startTimeout, DbManagerAccess rows) {
    KatibState standing = observer.look(false);
    ExperimentView experiment = standing.experiment();
    if (experiment.stoppedMillis() == 0) {
      return;
    }

    List<Job> held =
        jobs(standing.observed())
            .filter(job -> isHeld(job) || (job.isSuspended() && job.queue().isEmpty()))
            .toList();
    long paused =
        held.isEmpty() ? 0 : Math.max(0, kube.clock().millis() - experiment.stoppedMillis());
    Map<String, String> marks =
        Map.of(
            Annotations.STOPPED,
            "",
            Annotations.PAUSED,
            Long.toString(experiment.pausedMillis() + paused));
    if (experiment.hasPod() && !standing.hasEnded()) {
      // Before the trials, which could take all the quota and then wait for it.
      ObjectNode resumed = experiment.edit();
      marks.forEach(resumed.withObject("/metadata/annotations")::put);
      HostPod host = new HostPod(kube, new ExperimentView(resumed), standing.study());
      try {
        host.wake(startTimeout);
      } catch (KatibException e) {
        host.rest();
        throw e;
      }
    }
    if (experiment.format() == 1) {
      // Its trials start anew and do not clear their rows, so Katib would merge both runs.
      held.forEach(job -> rows.remove(job.name()));
    }
    held.forEach(this::release);
    // The mark goes last, so that a client that dies here leaves something to resume.
    kube.annotate(ExperimentView.KIND, experiment.name(), marks);
  }

  /**
   * Has trials give way to a host whose share of the quota one of them has taken, as after its
   * eviction: those that wait for a pod, and the one that got the last. Returns whether they are
   * held.
   */
  boolean giveWay(Observed observed, HostPod host) {

    if (host.hasPod()) {
      // An earlier client may have held them.
      if (mayHold && observer.requireKept().stoppedMillis() == 0) {
        jobs(observed).filter(StopAndResume::isHeld).forEach(this::release);
      }
      mayHold = false;
      awayNanos = null;
      return false;
    }
    mayHold = true;
    awayNanos = requireNonNullElse(awayNanos, kube.clock().nanos());
    if (!kube.clock().passed(awayNanos, STARVED) || !host.lacksQuota()) {
      return false;
    }
    Map<String, Long> since = new HashMap<>();
    observed.pods().stream()
        .filter(Pod::isLive)
        .forEach(pod -> since.merge(pod.label(TrialView.LABEL), pod.createdMillis(), Math::max));
    List<Job> jobs = jobs(observed).toList();
    Job youngest =
        jobs.stream()
            .filter(job -> since.containsKey(job.name()))
            .max(Comparator.comparing(job -> since.get(job.name())))
            .orElse(null);
    boolean given = jobs.stream().anyMatch(StopAndResume::isHeld);
    jobs.stream()
        .filter(
            job ->
                !isHeld(job)
                    && (!since.containsKey(job.name()) || (!given && job.equals(youngest))))
        .forEach(this::hold);
    return !jobs.isEmpty();
  }

  private Stream<Job> jobs(Observed observed) {
    return observed.underWay().stream()
        .map(trial -> kube.get(Kind.JOB, trial.name()))
        .filter(job -> job != null && !job.hasEnded());
  }

  private void hold(Job job) {
    change(job, Integer.toString(job.parallelism()), 0, true);
  }

  /** Suspends what runs, and returns why a trial may still be running or start, or null. */
  private @Nullable String hold(HostPod host) {
    boolean mayAnswer = host.maySuggest();
    Observed observed = observer.look(false).observed();
    String moving = holdTrials(observed);
    return moving == null && observed.wantsMore() && (mayAnswer || !observed.hasAllTrials())
        ? "Katib is waiting for its suggestion service, and will then start a trial"
        : moving;
  }

  private @Nullable String holdTrials(Observed observed) {
    String moving = null;
    for (TrialView trial : observed.underWay()) {
      Job job = kube.get(Kind.JOB, trial.name());
      if (job != null && !isHeld(job) && !job.hasEnded()) {
        hold(job);
      }
      if (job == null
          || !isHeld(job)
          || job.hasEnded()
          || kube.list(Kind.POD, Map.of(TrialView.LABEL, trial.name())).stream()
              .anyMatch(pod -> !pod.hasFailed())) {
        moving = "the trial " + trial.name() + " has not ended yet";
      }
    }
    return moving;
  }

  private static boolean isHeld(Job job) {
    return !job.annotation(HELD).isEmpty();
  }

  /** A queue's Job stays suspended, since that queue decides when it has room. */
  private void release(Job job) {
    change(
        job,
        null,
        isHeld(job) ? Integer.parseInt(job.annotation(HELD)) : job.parallelism(),
        !job.queue().isEmpty());
  }

  private void change(Job job, @Nullable String held, int parallelism, boolean suspended) {
    ObjectNode patch = Json.object();
    patch.withObject("/metadata/annotations").put(HELD, held);
    patch.putObject("spec").put("suspend", suspended).put("parallelism", parallelism);
    kube.patch(Kind.JOB, job.name(), patch);
  }
}
