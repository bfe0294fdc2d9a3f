package io.katib4j.benchmarks;

import static io.katib4j.benchmarks.Measure.digits;

import io.katib4j.MetricsReporter;
import io.katib4j.TrialStoppedException;
import io.katib4j.dl4j.KatibListener;
import io.katib4j.examples.Digits;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.EarlyStopping;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntToDoubleFunction;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.optimize.api.BaseTrainingListener;
import org.deeplearning4j.optimize.api.TrainingListener;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;

/** What the listener costs training on the digits, and what early stopping gains. */
public final class Dl4jBenchmarks {
  private static final int ROUNDS = 600;
  private static final int EPOCHS = 20;
  private static final int TRAININGS = 10;
  private static final int SEEDS = 3;

  private Dl4jBenchmarks() {}

  public static void main(String[] args) throws Exception {
    Measure.header();
    overhead();
    stopping();
  }

  /**
   * One network trains an epoch under each set of listeners in turn, in shuffled order. A second
   * empty set shows the noise.
   */
  private static void overhead() throws Exception {
    try (MetricsReporter ours = reporter("ours");
        MetricsReporter peer = reporter("blocking")) {
      TrainingListener blocking =
          new BaseTrainingListener() {
            @Override
            public void iterationDone(Model model, int iteration, int epoch) {
              peer.reportMetric("loss", model.score());
              peer.flush();
            }
          };
      List<List<TrainingListener>> sets =
          List.of(
              List.of(),
              List.of(KatibListener.builder().reporter(ours).lossEvery(1).build()),
              List.of(blocking),
              List.of());
      MultiLayerNetwork network = Digits.network(1e-5, 128, "relu");
      DataSetIterator data = Digits.training();
      Random random = new Random(1);
      List<Integer> order = new ArrayList<>(List.of(0, 1, 2, 3));
      List<double[]> rounds = new ArrayList<>();
      for (int round = 0; round < ROUNDS; round++) {
        Collections.shuffle(order, random);
        double[] seconds = new double[sets.size()];
        for (int set : order) {
          network.setListeners(sets.get(set));
          seconds[set] = Measure.seconds(Executors.callable(() -> network.fit(data)));
        }
        rounds.add(seconds);
      }
      IntToDoubleFunction ratio =
          set ->
              Measure.median(
                  rounds.stream().skip(ROUNDS / 5).map(each -> each[set] / each[0]).toList());
      Measure.row(
          "Epoch time with a report on every iteration",
          percent(ratio.applyAsDouble(1))
              + "; with a blocking call "
              + percent(ratio.applyAsDouble(2))
              + "; noise "
              + percent(ratio.applyAsDouble(3)));
    }
  }

  private static MetricsReporter reporter(String trial) {
    return MetricsReporter.builder()
        .trialName("listener-" + trial)
        .flushTimeout(Duration.ofMinutes(1))
        .build();
  }

  /** Both sides train the same number of epochs. */
  private static void stopping() {
    double[] whole = new double[SEEDS];
    double[] stopped = new double[SEEDS];
    for (int seed = 0; seed < SEEDS; seed++) {
      whole[seed] = leastError(spec(seed));
      stopped[seed] = leastError(spec(seed).earlyStopping(EarlyStopping.auto()));
    }
    Measure.row("Least error with no stopping", spread(whole));
    Measure.row("Least error with `EarlyStopping.auto()`", spread(stopped));
  }

  private static String spread(double[] errors) {
    DoubleSummaryStatistics all = Arrays.stream(errors).summaryStatistics();
    return digits(all.getAverage())
        + ", from "
        + digits(all.getMin())
        + " to "
        + digits(all.getMax());
  }

  private static TuneSpec.Builder spec(int seed) {
    return TuneSpec.builder("digits")
        .parameter("lr", Search.logUniform(1e-5, 1))
        .parameter("hidden", Search.logInteger(4, 256))
        .parameter("activation", Search.choice("relu", "tanh", "sigmoid"))
        .maximize("accuracy")
        .algorithm(Algorithm.auto().seed(seed))
        .maxTrials(TRAININGS * EPOCHS);
  }

  private static double leastError(TuneSpec.Builder spec) {
    AtomicInteger left = new AtomicInteger(TRAININGS * EPOCHS);
    try (KatibClient katib = KatibClient.inProcess()) {
      ExperimentResult result =
          katib
              .tune(
                  spec.build(),
                  trial -> {
                    if (left.get() <= 0) {
                      throw new TrialStoppedException();
                    }
                    MultiLayerNetwork network =
                        Digits.network(
                            trial.getDouble("lr"),
                            trial.getInt("hidden"),
                            trial.getString("activation"));
                    network.addListeners(
                        KatibListener.builder().validation(Digits.validation()).build());
                    for (int epoch = 0; epoch < EPOCHS && left.getAndDecrement() > 0; epoch++) {
                      network.fit(Digits.training());
                    }
                  })
              .quiet()
              .await();
      return 1 - result.best().objective();
    }
  }

  private static String percent(double ratio) {
    return String.format(Locale.ROOT, "%+.1f%%", 100 * (ratio - 1));
  }
}
