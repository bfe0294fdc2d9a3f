package io.katib4j.dl4j;

import io.katib4j.Katib;
import io.katib4j.KatibException;
import io.katib4j.MetricsReporter;
import io.katib4j.Trial;
import io.katib4j.TrialStoppedException;
import io.katib4j.internal.Checks;
import io.katib4j.internal.Names;
import io.katib4j.internal.trial.RunningTrial;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.optimize.api.BaseTrainingListener;
import org.jspecify.annotations.Nullable;
import org.nd4j.autodiff.listeners.Listener;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.evaluation.IEvaluation;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.adapter.MultiDataSetIteratorAdapter;
import org.nd4j.linalg.dataset.adapter.SingletonMultiDataSetIterator;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;

/**
 * Reports a model's training loss and validation metrics after each epoch.
 *
 * <pre>{@code
 * network.addListeners(KatibListener.builder().validation(testIterator).build());
 * }</pre>
 *
 * <p>{@code fit(DataSet)}, {@code fit} on arrays and {@code ParallelWrapper} end no epoch: call
 * {@link #endEpoch} after each pass, or {@link #close} after the last.
 *
 * <p>Spark trains copies of the model, with copies of the listener that report nothing. After each
 * pass, give this one the result: {@code listener.onEpochEnd(sparkNetwork.fit(data))}.
 *
 * <p>Inside {@code tune()}, {@code fit} ends with a {@link TrialStoppedException} when the trial
 * should stop, and with a {@link KatibException} when the loss is no longer finite. It ends so too
 * if a second model reports an objective or a constrained metric, unless the trial is {@linkplain
 * io.katib4j.Objective#scored scored}. The listener is closed when the objective returns.
 */
public final class KatibListener extends BaseTrainingListener
    implements AutoCloseable, Serializable {
  private static final long serialVersionUID = 1L;

  /** Null in a serialized copy. */
  private final transient @Nullable Training training;

  private final transient Workers workers = new Workers();
  private transient volatile boolean inEpoch;
  private transient volatile boolean copied;

  private KatibListener(Training training) {
    this.training = training;
  }

  /** Returns a builder. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Returns this listener in the form that {@code SameDiff.addListeners} takes.
   *
   * @param output the variable that holds the predictions
   * @param more further such variables, in the order of the labels
   */
  public Listener forSameDiff(String output, String... more) {
    return new SameDiffCallbacks(
        original(),
        Stream.concat(Stream.of(output), Arrays.stream(more))
            .map(name -> Checks.notNull("An output", name))
            .collect(Collectors.toList()));
  }

  /**
   * Keeps a checkpoint after each epoch from now on, and puts the model back to the last one if an
   * earlier attempt left any. Call it once, before anything is trained or reported.
   *
   * <pre>{@code
   * for (int epoch = listener.resume(network); epoch < 30; epoch++) {
   *   network.fit(data);
   * }
   * }</pre>
   *
   * <p>The parameters, the updater's state, the counters of schedules, the best model and the
   * trial's history go on from there. The order of shuffled data does not, nor do other listeners.
   * Report your own values with {@link Builder#function}, so that they are in the epoch's
   * checkpoint. With several workers, call this before they first meet, and {@link #endEpoch} after
   * averaging.
   *
   * @param model the MultiLayerNetwork or ComputationGraph that has this listener, built as for a
   *     first attempt
   * @return the number of epochs that are finished, which may be all of them
   * @throws TrialStoppedException if the trial had been told to stop
   * @throws KatibException if the checkpoint is damaged, or is of another model
   */
  public int resume(Model model) {
    return original().resume(ModelState.of(Checks.notNull("model", model)));
  }

  /** Like {@link #resume(Model)}, for a graph that has its {@code TrainingConfig}. */
  public int resume(SameDiff graph) {
    return original().resume(new ModelState.Graph(Checks.notNull("graph", graph)));
  }

  /** Reports the training since the last epoch as one. Call it between passes over the data. */
  public void endEpoch() {
    Training own = original();
    workers.awaitEnd();
    if (copied && !own.hasNews()) {
      throw new KatibException(
          "Cannot end the epoch: only copies of this listener have seen its training, as on Spark."
              + " Pass the trained model, with listener.onEpochEnd(sparkNetwork.fit(data)).");
    }
    own.endEpoch(false);
  }

  /** Reports the training since the last epoch, and warns if there never was any. */
  @Override
  public void close() {
    Training own = original();
    workers.awaitEnd();
    own.close();
  }

  @Override
  public void onEpochStart(Model model) {
    original().reportProgress();
    inEpoch = true;
  }

  @Override
  public void onBackwardPass(Model model) {
    if (isWhole(model)) {
      new LayeredNetwork(model).mendScore();
    }
  }

  @Override
  public void iterationDone(Model model, int iteration, int epoch) {
    if (training == null) {
      return;
    }
    boolean worker = Workers.isCurrent();
    boolean whole = isWhole(model);
    synchronized (training) {
      training.trains(whole ? null : model);
      training.iteration(
          model.score(),
          model.batchSize(),
          whole && (!worker || workers.join()) ? new LayeredNetwork(model) : null);
      if (!inEpoch) {
        training.reportByExit();
      }
    }
    // Anywhere else an exception would leak DL4J's prefetch thread, or be swallowed.
    if (!inEpoch && !worker) {
      training.endIfDiverged();
    }
  }

  /** Ends an epoch. One that was trained elsewhere, as on Spark, has no training loss. */
  @Override
  public void onEpochEnd(Model model) {
    Training own = original();
    boolean inFit = inEpoch;
    inEpoch = false;
    workers.awaitEnd();
    if (!inFit && !own.hasNews() && isWhole(model)) {
      own.trainedElsewhere(new LayeredNetwork(model));
    }
    own.endEpoch(inFit);
  }

  private Training original() {
    if (training == null) {
      throw new KatibException(
          "Cannot report from a serialized copy of a KatibListener. Build the listener inside the"
              + " objective. On Spark, call onEpochEnd on the one that the driver built.");
    }
    return training;
  }

  private void writeObject(ObjectOutputStream out) throws IOException {
    copied = true;
    out.defaultWriteObject();
  }

  /** Pretraining passes a single layer, which has a loss and cannot be validated. */
  private static boolean isWhole(Model model) {
    return model instanceof MultiLayerNetwork || model instanceof ComputationGraph;
  }

  /** Configures a listener. */
  public static final class Builder {
    private final Options options = new Options();

    private Builder() {}

    /**
     * Sets the data to measure on. By default that gives its loss, and accuracy, precision, recall
     * and F1 where the output layer classifies, or else MSE, MAE, RMSE and R². With several
     * outputs, each name but the loss's starts with its output's: {@code digit_accuracy}. YOLO,
     * OCNN and mixture densities have only the loss. What cannot be measured is left out with a
     * warning.
     */
    public Builder validation(DataSetIterator data) {
      return validation(new MultiDataSetIteratorAdapter(Checks.notNull("data", data)));
    }

    /** Like {@link #validation(DataSetIterator)}, for several inputs or outputs. */
    public Builder validation(MultiDataSetIterator data) {
      if (!Checks.notNull("data", data).resetSupported()) {
        throw new IllegalArgumentException(
            "The validation iterator cannot be reset, so it would serve one epoch only. Pass one"
                + " that can.");
      }
      options.validation = data;
      return this;
    }

    /** Like {@link #validation(DataSetIterator)}, in one minibatch. */
    public Builder validation(DataSet data) {
      return validation(
          new SingletonMultiDataSetIterator(Checks.notNull("data", data).toMultiDataSet()));
    }

    /** Chooses what to measure on the validation data. Training loss is always reported. */
    public Builder metrics(Metric... metrics) {
      options.metrics =
          Arrays.stream(metrics)
              .map(metric -> Checks.notNull("A metric", metric))
              .collect(Collectors.toSet());
      return this;
    }

    /** Reports a metric under another name. */
    public Builder rename(Metric metric, String name) {
      options.names.put(Checks.notNull("metric", metric), Names.checkMetric(name));
      return this;
    }

    /** Also reports a number from an evaluation of the first output, made anew for each epoch. */
    public <E extends IEvaluation<?>> Builder evaluation(
        String name, Supplier<E> evaluations, ToDoubleFunction<E> reading) {
      return evaluation(name, 0, evaluations, reading);
    }

    /** Also reports a number from an evaluation of the output at that index. */
    public <E extends IEvaluation<?>> Builder evaluation(
        String name, int output, Supplier<E> evaluations, ToDoubleFunction<E> reading) {
      options.measures.add(
          new Measure<>(
              Names.checkMetric(name),
              Checks.atLeast("output", output, 0),
              Checks.notNull("evaluations", evaluations),
              Checks.notNull("reading", reading)));
      return this;
    }

    /** Also reports a function of the model, which is a {@code type}, after each epoch. */
    public <M> Builder function(String name, Class<M> type, ToDoubleFunction<M> function) {
      Checks.notNull("type", type);
      Checks.notNull("function", function);
      options.functions.put(
          Names.checkMetric(name), model -> function.applyAsDouble(type.cast(model)));
      return this;
    }

    /**
     * Sets how many epochs will be trained, so that the listener {@linkplain
     * MetricsReporter#reportProgress reports its progress}. It does not end training.
     */
    public Builder epochs(int epochs) {
      options.epochs = Checks.atLeast("epochs", epochs, 1);
      return this;
    }

    /** Also reports {@link Metric#ITERATION_LOSS} after each so many minibatches. */
    public Builder lossEvery(int iterations) {
      options.everyIterations = Checks.atLeast("iterations", iterations, 1);
      return this;
    }

    /** Also reports {@link Metric#ITERATION_LOSS} whenever this much time has passed. */
    public Builder lossEvery(Duration interval) {
      options.everyNanos = Checks.positive("interval", interval).toNanos();
      return this;
    }

    /**
     * Saves the model whenever the metric of this name is at its highest yet: see {@link
     * BestModel}.
     */
    public Builder saveHighest(String metric) {
      return saveBy(metric, true);
    }

    /** Saves the model whenever the metric of this name is at its lowest yet. */
    public Builder saveLowest(String metric) {
      return saveBy(metric, false);
    }

    /** Sets the folder of the best model. Default: the trial's {@code outputDirectory()}. */
    public Builder saveTo(Path directory) {
      options.saveTo = Checks.notNull("directory", directory);
      return this;
    }

    /**
     * Sets the folder of {@link KatibListener#resume}'s checkpoint outside {@code tune()}. Inside,
     * it is always the trial's {@code outputDirectory()}.
     */
    public Builder checkpointTo(Path directory) {
      options.checkpointTo = Checks.notNull("directory", directory);
      return this;
    }

    /** Sets where the values go. Default: {@link Katib#reporter}. */
    public Builder reporter(MetricsReporter reporter) {
      options.reporter = Checks.notNull("reporter", reporter);
      return this;
    }

    /**
     * Makes the listener, bound to the trial of the calling thread.
     *
     * @throws IllegalArgumentException if something that was asked for could never be reported
     */
    public KatibListener build() {
      options.check();
      Trial trial = Katib.currentTrial().orElse(null);
      KatibListener listener = new KatibListener(new Training(options.copy(), trial));
      if (trial instanceof RunningTrial) {
        ((RunningTrial) trial).whenObjectiveReturns(listener::close);
      }
      return listener;
    }

    private Builder saveBy(String metric, boolean highest) {
      options.saveBy = Names.checkMetric(metric);
      options.saveHighest = highest;
      return this;
    }
  }
}
