package io.katib4j.dl4j;

import io.katib4j.Katib;
import io.katib4j.MetricsReporter;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.api.NeuralNetwork;
import org.deeplearning4j.optimize.api.BaseTrainingListener;
import org.jspecify.annotations.Nullable;
import org.nd4j.evaluation.classification.Evaluation;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;

/** Reports each epoch's mean training loss and validation accuracy. */
public final class KatibListener extends BaseTrainingListener implements AutoCloseable {
  private final MetricsReporter reporter = Katib.reporter();
  private final @Nullable DataSetIterator validation;
  private @Nullable Model unreported;
  private double lossSum;
  private long examples;

  private KatibListener(@Nullable DataSetIterator validation) {
    this.validation = validation;
  }

  /** Returns a builder. */
  public static Builder builder() {
    return new Builder();
  }

  @Override
  public void iterationDone(Model model, int iteration, int epoch) {
    lossSum += model.score() * model.batchSize();
    examples += model.batchSize();
    unreported = model;
  }

  @Override
  public void onEpochEnd(Model model) {
    reporter.reportMetric("loss", lossSum / (double) examples);
    lossSum = 0;
    examples = 0;
    unreported = null;
    if (validation != null) {
      validation.reset();
      reporter.reportMetric(
          "accuracy",
          ((NeuralNetwork) model).doEvaluation(validation, new Evaluation())[0].accuracy());
    }
  }

  /** Reports the training since the last epoch ended, if there was any. */
  @Override
  public void close() {
    if (unreported != null) {
      onEpochEnd(unreported);
    }
  }

  /** Configures a listener. */
  public static final class Builder {
    private @Nullable DataSetIterator validation;

    private Builder() {}

    /** Sets the data to measure accuracy on. */
    public Builder validation(DataSetIterator data) {
      validation = data;
      return this;
    }

    /** Makes the listener, bound to the trial of the calling thread. */
    public KatibListener build() {
      return new KatibListener(validation);
    }
  }
}
