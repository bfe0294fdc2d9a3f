package io.katib4j.dl4j;

import static java.util.Objects.requireNonNull;

import io.katib4j.Katib;
import io.katib4j.KatibException;
import io.katib4j.MetricsReporter;
import io.katib4j.Trial;
import io.katib4j.TrialStoppedException;
import io.katib4j.internal.Log;
import io.katib4j.internal.trial.MetricSources;
import io.katib4j.internal.trial.RunningTrial;
import io.katib4j.internal.trial.Scoring;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One listener's view of a training run: what it has not yet reported, and when the run must end.
 */
final class Training {
  private final Options options;
  private final MetricsReporter reporter;
  private final @Nullable Trial trial;
  private final boolean reportsToTrial;
  private final Validation validation;
  private final @Nullable BestModel best;
  private final Unreported unreported;
  private final String iterationLoss;
  private final Mean epochLoss = new Mean();
  private final Mean recentLoss = new Mean();
  private long recentSinceNanos = System.nanoTime();
  private @Nullable Network network;
  private @Nullable Checkpoints checkpoints;
  private volatile @Nullable String divergence;
  private @Nullable Object pretrained;
  private boolean warnedOfPretraining;
  private long iterations;
  private int epochs;
  private long lastStep;
  private boolean trainedElsewhere;
  private boolean closed;

  Training(Options options, @Nullable Trial trial) {
    this.options = options;
    this.trial = trial;
    this.reporter = options.reporter != null ? options.reporter : Katib.reporter();
    this.reportsToTrial = trial != null && reporter.equals(Katib.reporter());
    this.validation = new Validation(options);
    this.best = BestModel.keeper(options, trial);
    this.iterationLoss = options.name(Metric.ITERATION_LOSS);
    this.unreported = new Unreported(trial == null);
  }

  /** Goes on from the last checkpoint and keeps new ones. Returns the epochs that are finished. */
  synchronized int resume(ModelState model) {
    if (checkpoints != null || iterations > 0) {
      throw new IllegalStateException(
          "Cannot resume a listener that has trained or resumed already. Call resume once, before"
              + " the first fit.");
    }
    Checkpoints kept = new Checkpoints(model, options, trial, best, recentLoss);
    kept.load();
    checkpoints = kept;
    iterations = kept.iterations();
    if (iterations > 0) {
      unreported.set(false);
    }
    if (kept.stopped()) {
      throw new TrialStoppedException();
    }
    epochs = kept.epochs();
    reportProgress();
    return epochs;
  }

  synchronized void reportProgress() {
    if (options.epochs > 0) {
      reporter.reportProgress(epochs, options.epochs);
    }
  }

  /**
   * Notes the layer that is pretrained, or null for a whole model. Their losses are of different
   * things, so what is left of a layer's is reported apart when training moves on.
   */
  @SuppressWarnings("ReferenceEquality")
  synchronized void trains(@Nullable Object layer) {
    if (layer != pretrained && epochLoss.count() > 0) {
      if (pretrained != null) {
        reporter.reportMetric("pretrain_" + options.name(Metric.LOSS), epochLoss.take());
      } else {
        reporter.reportMetric(options.name(Metric.LOSS), epochLoss.take(), step());
      }
    }
    pretrained = layer;
  }

  /** Takes a minibatch's loss, and the model to measure later unless that is null. */
  synchronized void iteration(double loss, long examples, @Nullable Network trained) {
    iterations++;
    network = trained != null ? trained : network;
    epochLoss.add(loss, examples);
    unreported.set(true);
    if (!Double.isFinite(loss) && trial != null && divergence == null) {
      divergence =
          "Training has diverged: the loss was "
              + loss
              + " at iteration "
              + iterations
              + ". Narrow the search, such as the learning rate's.";
    }
    if (options.everyIterations != Long.MAX_VALUE || options.everyNanos != Long.MAX_VALUE) {
      recentLoss.add(loss, examples);
      long now = System.nanoTime();
      if (recentLoss.count() >= options.everyIterations
          || now - recentSinceNanos >= options.everyNanos) {
        recentSinceNanos = now;
        reporter.reportMetric(iterationLoss, recentLoss.take());
      }
    }
  }

  /** Takes a model to measure whose minibatches it has not seen, and so has no loss of. */
  synchronized void trainedElsewhere(Network trained) {
    if (options.validation == null && options.functions.isEmpty()) {
      throw new KatibException(
          "Cannot report an epoch that was trained elsewhere: its training loss is not known here,"
              + " and the listener has nothing to measure. Give it validation(...).");
    }
    iterations++;
    network = trained;
    trainedElsewhere = true;
  }

  /** Has the training so far reported at exit, unless that happens before. */
  synchronized void reportByExit() {
    unreported.owe(this::close);
  }

  /** Returns whether it has seen training since its last report. */
  synchronized boolean hasNews() {
    return epochLoss.count() > 0;
  }

  void endIfDiverged() {
    String reason = divergence;
    if (reason != null) {
      throw new KatibException(reason);
    }
  }

  /** Ends an epoch, from within {@code fit} or after it. */
  void endEpoch(boolean inFit) {
    boolean trained = report();
    boolean stop = trial != null && trial.shouldStop();
    if (trained) {
      checkpoint(inFit, stop);
    }
    if (stop) {
      throw new TrialStoppedException();
    }
  }

  /**
   * Returns the step of the epoch under way. With no checkpoint of its own, it follows the trial's
   * history, as after another fold.
   */
  private long step() {
    boolean countsOn =
        checkpoints == null && options.reporter == null && trial instanceof RunningTrial;
    return 1
        + (countsOn
            ? Math.max(
                lastStep,
                ((RunningTrial) requireNonNull(trial)).lastStep(options.name(Metric.LOSS)))
            : epochs);
  }

  private synchronized void checkpoint(boolean inFit, boolean stop) {
    if (checkpoints != null) {
      checkpoints.save(network, iterations, inFit, stop);
    }
  }

  synchronized void close() {
    if (!closed && iterations == 0) {
      Log.warn(Unreported.NO_TRAINING);
    }
    closed = true;
    unreported.set(false);
    if (recentLoss.count() > 0) {
      reporter.reportMetric(iterationLoss, recentLoss.take());
    }
    report();
  }

  /** Refuses a model that reports what its trial is judged by, if another has. */
  private void enter(Network model, Set<String> names) {
    Scoring scoring = trial instanceof RunningTrial ? ((RunningTrial) trial).scoring() : null;
    if (scoring != null && reportsToTrial) {
      List<String> judged = new ArrayList<>(scoring.judged());
      judged.retainAll(names);
      MetricSources.of((RunningTrial) requireNonNull(trial)).enter(model.model(), judged);
    }
  }

  /** Returns whether there was training to report. */
  private synchronized boolean report() {
    if (!hasNews() && !trainedElsewhere) {
      return false;
    }
    trainedElsewhere = false;
    unreported.set(false);
    Map<String, Double> values = new LinkedHashMap<>();
    if (hasNews()) {
      values.put(options.name(Metric.LOSS), epochLoss.take());
    }
    endIfDiverged();
    if (pretrained != null) {
      if (!warnedOfPretraining
          && (options.validation != null || best != null || !options.functions.isEmpty())) {
        warnedOfPretraining = true;
        Log.warn(
            "pretrain shows a KatibListener one layer and not the model, so it reports the training"
                + " loss alone and saves nothing. Measure and save the model yourself after"
                + " pretrain, or go on to fit.");
      }
    } else if (network != null) {
      boolean whole = validation.measure(network, values);
      enter(network, values.keySet());
      if (best != null && (whole || values.containsKey(options.saveBy))) {
        // First, so that a reported best always has its model.
        best.offer(network, values);
      }
    }
    lastStep = step();
    reporter.reportMetrics(values, lastStep);
    epochs++;
    reportProgress();
    return true;
  }
}
