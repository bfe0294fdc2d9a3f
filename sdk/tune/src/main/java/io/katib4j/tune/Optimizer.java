package io.katib4j.tune;

import io.katib4j.internal.Checks;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.local.AskTellExperiment;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Study;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The search alone, for a program that runs trials itself. Proposals may be told in any order. Safe
 * for use from many threads. It keeps its trials in memory, and holds nothing that needs closing.
 *
 * <pre>{@code
 * Optimizer optimizer = Optimizer.create(spec);
 * for (int i = 0; i < 20; i++) {
 *   Proposal next = optimizer.ask();
 *   optimizer.tell(next, train(next.getDouble("lr")));
 * }
 * }</pre>
 *
 * <p>The spec's space, objectives, algorithm and budget apply, and so does its early stopping,
 * through {@link #report} and {@link #shouldStop}. What it says about running trials, such as
 * {@code parallelTrials}, retries and timeouts, is left to the caller.
 */
public final class Optimizer {
  private final AskTellExperiment askTell;

  Optimizer(AskTellExperiment askTell) {
    this.askTell = askTell;
  }

  /**
   * Starts a search. Its time budget counts from now.
   *
   * @throws IllegalArgumentException if the algorithm runs only on a cluster
   */
  public static Optimizer create(TuneSpec spec) {
    return new Optimizer(
        new AskTellExperiment(Checks.notNull("spec", spec).study, List.of(), Clock.SYSTEM));
  }

  /**
   * Goes on with the trials of an earlier result, of any backend. They count towards the spec's
   * budget, and those that had not ended are proposed again first. Their histories, logs and
   * outputs stay with {@code earlier}, so early stopping compares only later trials.
   *
   * @throws IllegalArgumentException if the spec's parameters, constants, objectives or constraints
   *     are not the result's; {@link TuneSpec.Builder#startFrom} allows that
   */
  public static Optimizer resume(TuneSpec spec, ExperimentResult earlier) {
    Study now = Checks.notNull("spec", spec).study;
    Study before = Checks.notNull("earlier", earlier).ranked().study();
    requireSame(earlier, "parameters", before.dimensions(), now.dimensions());
    requireSame(earlier, "constants", before.constants(), now.constants());
    requireSame(earlier, "objectives", before.goal().aims(), now.goal().aims());
    requireSame(earlier, "constraints", before.goal().constraints(), now.goal().constraints());
    if (now.protocol().repeats() > 1
        && !now.algorithm().settings().containsKey(AlgorithmSpec.SEED)) {
      // Or repeats would no longer be paired with the earlier ones.
      now =
          now.withAlgorithm(now.algorithm().with(AlgorithmSpec.SEED, Long.toString(before.seed())));
    }
    return new Optimizer(new AskTellExperiment(now, earlier.snapshot.trials(), Clock.SYSTEM));
  }

  /**
   * Returns the parameters to try next, which are new unless the spec has repeats. It does not wait
   * for earlier proposals to be told. Each counts towards {@code maxTrials}.
   *
   * @throws IllegalStateException with the reason, if {@link #tryAsk} would return nothing
   */
  public Proposal ask() {
    synchronized (askTell) {
      return tryAsk()
          .orElseThrow(
              () ->
                  new IllegalStateException(
                      "Cannot ask "
                          + askTell.study().name()
                          + " for another trial. "
                          + askTell.whyNoMore()
                          + " To end a loop here, use tryAsk()."));
    }
  }

  /**
   * Like {@link #ask}, but returns nothing once the trials, the time or the space are used up, the
   * goal is reached, or too many trials have failed. Open proposals can still be told.
   */
  public Optional<Proposal> tryAsk() {
    return Optional.ofNullable(askTell.open()).map(trial -> new Proposal(askTell, trial));
  }

  /**
   * Adds a step to a proposal's history, as {@code trial.reportMetrics(metrics, step)} does.
   *
   * @throws IllegalArgumentException if the step is negative, a name or a value is not allowed, or
   *     the proposal is another optimizer's; nothing of the call is kept
   * @throws IllegalStateException if it has been told or failed
   */
  public void report(Proposal proposal, long step, Map<String, ? extends Number> metrics) {
    own(proposal).report(step, metrics);
  }

  /**
   * Returns whether the spec's early stopping ends a proposal, as {@code trial.shouldStop()} does.
   * The first true is final: once told, the trial is {@link TrialState#EARLY_STOPPED}.
   *
   * @throws IllegalArgumentException if the proposal is another optimizer's
   * @throws IllegalStateException if it has been told or failed
   */
  public boolean shouldStop(Proposal proposal) {
    return own(proposal).shouldStop();
  }

  /** Like {@link #tell(Proposal, Map)}, with only what has been {@linkplain #report reported}. */
  public void tell(Proposal proposal) {
    tell(proposal, Map.of());
  }

  /** Like {@link #tell(Proposal, Map)}, with only the value of the first objective. */
  public void tell(Proposal proposal, double objective) {
    tell(proposal, Map.of(askTell.study().goal().metric(), objective));
  }

  /**
   * Ends a proposal's trial with its metrics. If an objective or a constrained metric is NaN or
   * infinite, the trial has failed. Any other such value is left out.
   *
   * <p>After {@linkplain #report reports}, a value adds no step. That of the first objective stands
   * for the trial, as the score of {@code Objective.scored} does. Leave it out to have the best
   * report count.
   *
   * @throws IllegalArgumentException if an objective or a constrained metric is neither told nor
   *     reported and the trial was not stopped, or the proposal is another optimizer's; it stays
   *     open
   * @throws IllegalStateException if it has been told or failed before; that first outcome stands
   */
  public void tell(Proposal proposal, Map<String, ? extends Number> metrics) {
    Map<String, Number> values = new LinkedHashMap<>();
    Checks.notNull("The map of metrics", metrics)
        .forEach(
            (name, value) ->
                values.put(
                    Names.checkMetric(name),
                    Checks.notNull("The metric " + Names.quote(name), value)));
    own(proposal).finish(values, null);
  }

  /**
   * Ends a proposal's trial as failed, with {@code reason} as its message. It counts towards the
   * budget, and is not proposed again.
   *
   * @throws IllegalArgumentException if the proposal is another optimizer's
   * @throws IllegalStateException if it has been told or failed before; that first outcome stands
   */
  public void fail(Proposal proposal, String reason) {
    own(proposal).finish(Map.of(), Checks.notNull("reason", reason));
  }

  /**
   * Returns the trials so far. Open proposals are {@link TrialState#RUNNING}, and so is the
   * experiment until none is open and no more can be asked for.
   */
  public ExperimentResult result() {
    return new ExperimentResult(askTell.reader(), askTell.snapshot());
  }

  @Override
  public String toString() {
    return "Optimizer " + askTell.study().name();
  }

  private AskTellExperiment.Open own(Proposal proposal) {
    if (Checks.notNull("proposal", proposal).askTell != askTell) {
      throw new IllegalArgumentException(
          "Cannot take "
              + proposal.name()
              + ": another optimizer proposed it. Give it to that one.");
    }
    return proposal.open;
  }

  private static void requireSame(
      ExperimentResult earlier, String what, Object before, Object now) {
    if (!before.equals(now)) {
      throw new IllegalArgumentException(
          "Cannot resume "
              + earlier.name()
              + ": the spec has other "
              + what
              + ". To learn from it all the same, give it to the spec's startFrom, and use"
              + " create.");
    }
  }
}
