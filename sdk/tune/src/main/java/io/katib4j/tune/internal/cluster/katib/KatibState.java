package io.katib4j.tune.internal.cluster.katib;

import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.Advice;
import io.katib4j.tune.internal.cluster.kube.Finding;
import io.katib4j.tune.internal.cluster.kube.KubeObject;
import io.katib4j.tune.internal.cluster.kube.RemoteRun;
import io.katib4j.tune.internal.engine.Ending;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Study;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where an experiment on Katib stands, by the engine's rules where Katib has no word for it.
 *
 * @param ending why the engine would start no more trials; null too for another's experiment
 */
record KatibState(
    Observed observed,
    Study study,
    List<TrialRecord> trials,
    @Nullable Ending ending,
    long spentMillis) {

  static KatibState of(
      Observed observed, ExperimentReader reader, List<TrialRecord> trials, long nowMillis) {
    ExperimentView experiment = observed.experiment();
    Study study = reader.study(experiment);
    if (!experiment.isOurs()) {
      return new KatibState(observed, study, trials, null, 0);
    }
    long spent = observed.spentMillis(nowMillis);
    Ending ending = Ending.of(study, trials, spent);
    if (!experiment.hasOwnService()
        && study.budget().maxTrials() < reader.first().budget().maxTrials()) {
      // With Katib's services, time ends an experiment by way of a lower budget.
      Ending unlowered =
          Ending.of(
              study.withBudget(study.budget().withMaxTrials(reader.first().budget().maxTrials())),
              trials,
              spent);
      ending = unlowered != null && unlowered.cause() == Ending.Cause.TIME ? unlowered : ending;
    }
    return new KatibState(observed, study, trials, ending, spent);
  }

  ExperimentView experiment() {
    return observed.experiment();
  }

  boolean isRunning() {
    return !hasEnded() && experiment().stoppedMillis() == 0;
  }

  boolean hasEnded() {
    return isIdle() && (experiment().end() != null || isOverUnknownToKatib());
  }

  /** Returns whether our service has given its last trial, while Katib goes on asking. */
  boolean isOverUnknownToKatib() {
    return experiment().hasOwnService()
        && experiment().end() == null
        && ending != null
        && (Set.of(
                    Ending.Cause.TIME,
                    Ending.Cause.HOPELESS,
                    Ending.Cause.SPACE,
                    Ending.Cause.PATIENCE)
                .contains(ending.cause())
            || (ending.cause() == Ending.Cause.GOAL && experiment().goal().target() == null))
        && trials.size() < experiment().budget().maxTrials()
        && observed.hasAllTrials();
  }

  Snapshot snapshot(List<Finding> findings) {
    if (hasEnded()) {
      return ended();
    }
    if (!isRunning()) {
      List<TrialRecord> shown = trials.stream().map(TrialRecord::interrupted).toList();
      return new Snapshot(
          study,
          ExperimentState.INTERRUPTED,
          "It was stopped. " + Advice.RESUME + " carries on.",
          shown);
    }
    return RemoteRun.running(study, trials, findings, this::obstacle).withSpent(spentMillis);
  }

  /** Katib can end an experiment while trials run. */
  private boolean isIdle() {
    return trials.stream().allMatch(trial -> trial.state().isFinished());
  }

  private Snapshot ended() {
    if (observed.suggestion().is("Failed")) {
      String why =
          "The suggestion service failed: "
              + observed.suggestion().message("Failed")
              + ". Check the algorithm and its settings.";
      return new Snapshot(
          study,
          ExperimentState.FAILED,
          why,
          trials,
          List.of(),
          trials.isEmpty() ? obstacle(why) : null);
    }
    KubeObject.Condition end = experiment().end();
    Ending told =
        ending != null
            ? ending
            : Ending.byKatib(
                study, trials, experiment().is("Failed"), end == null ? "" : end.message() + ".");
    return new Snapshot(study, told.state(), told.message(), trials);
  }

  private String obstacle(String cause) {
    return "The experiment "
        + study.name()
        + " cannot go on. "
        + cause
        + " It stays in the cluster until "
        + Advice.DELETE.of(study.name())
        + ".";
  }
}
