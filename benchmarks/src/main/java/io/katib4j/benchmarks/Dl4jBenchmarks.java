package io.katib4j.benchmarks;

import static io.katib4j.benchmarks.Measure.digits;

import io.katib4j.MetricsReporter;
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
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.function.IntToDoubleFunction;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.optimize.api.BaseTrainingListener;
import org.deeplearning4j.optimize.api.TrainingListener;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;

/** What the listener costs training on the digits, and what successive halving saves. */
public final class Dl4jBenchmarks {
  private static final int ROUNDS = 600;
  private static final int EPOCHS = 20;

  private Dl4jBenchmarks() {}

  public static void main(String[] args) throws Exception {
    Measure.header();
    overhead();
    halving();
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

  private static void halving() {
    List<Double> shares = new ArrayList<>();
    List<Double> losses = new ArrayList<>();
    for (int seed = 0; seed < 5; seed++) {
      double[] full = tune(spec(seed));
      double[] halved = tune(spec(seed).earlyStopping(EarlyStopping.successiveHalving()));
      shares.add(halved[0] / full[0]);
      losses.add(full[1] - halved[1]);
    }
    Measure.row(
        "Epochs with successive halving, of the full run's",
        digits(100 * Measure.median(shares))
            + "%, at worst "
            + digits(100 * Collections.max(shares))
            + "%");
    Measure.row(
        "Best accuracy lost to it",
        digits(Measure.median(losses)) + ", at worst " + digits(Collections.max(losses)));
  }

  private static TuneSpec.Builder spec(int seed) {
    return TuneSpec.builder("digits")
        .parameter("lr", Search.logUniform(1e-4, 1e-1))
        .parameter("hidden", Search.integer(16, 256))
        .parameter("activation", Search.choice("relu", "tanh"))
        .maximize("accuracy")
        .algorithm(Algorithm.tpe().seed(seed))
        .maxTrials(30);
  }

  /** Returns the epochs spent, and the best accuracy. */
  private static double[] tune(TuneSpec.Builder spec) {
    try (KatibClient katib = KatibClient.inProcess()) {
      ExperimentResult result =
          katib
              .tune(
                  spec.build(),
                  trial -> {
                    MultiLayerNetwork network =
                        Digits.network(
                            trial.getDouble("lr"),
                            trial.getInt("hidden"),
                            trial.getString("activation"));
                    network.addListeners(
                        KatibListener.builder().validation(Digits.validation()).build());
                    network.fit(Digits.training(), EPOCHS);
                  })
              .quiet()
              .await();
      return new double[] {
        result.trials().stream().mapToInt(trial -> trial.history("accuracy").size()).sum(),
        result.best().objective()
      };
    }
  }

  private static String percent(double ratio) {
    return String.format(Locale.ROOT, "%+.1f%%", 100 * (ratio - 1));
  }
}
