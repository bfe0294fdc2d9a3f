package io.katib4j.dl4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.Trial;
import io.katib4j.TrialStoppedException;
import io.katib4j.internal.Current;
import io.katib4j.testing.FixedTrial;
import io.katib4j.testing.InMemoryReporter;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.api.NeuralNetwork;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.dropout.Dropout;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.AMSGrad;
import org.nd4j.linalg.learning.config.AdaDelta;
import org.nd4j.linalg.learning.config.AdaGrad;
import org.nd4j.linalg.learning.config.AdaMax;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.config.IUpdater;
import org.nd4j.linalg.learning.config.Nadam;
import org.nd4j.linalg.learning.config.Nesterovs;
import org.nd4j.linalg.learning.config.RmsProp;
import org.nd4j.linalg.learning.config.Sgd;
import org.nd4j.linalg.schedule.ExponentialSchedule;
import org.nd4j.linalg.schedule.ScheduleType;

class CheckpointsTest {
  private static final DataSet DATA = Models.classes(3, 1);

  @TempDir Path folder;

  /** The epochs that were trained, over all attempts. */
  private final List<Integer> trained = new ArrayList<>();

  /** Its weights depend on the updater's state, both counters and every random draw. */
  private static MultiLayerNetwork network() {
    MultiLayerNetwork network =
        new MultiLayerNetwork(
            new NeuralNetConfiguration.Builder()
                .seed(1)
                .updater(new Adam(new ExponentialSchedule(ScheduleType.EPOCH, 0.05, 0.5)))
                .list()
                .layer(
                    new DenseLayer.Builder()
                        .nIn(4)
                        .nOut(8)
                        .dropOut(new Dropout(new ExponentialSchedule(ScheduleType.EPOCH, 0.9, 0.9)))
                        .build())
                .layer(new BatchNormalization.Builder().nIn(8).nOut(8).build())
                .layer(new OutputLayer.Builder().nIn(8).nOut(3).build())
                .build());
    network.init();
    return network;
  }

  private InMemoryReporter attempt(Objective objective) throws Exception {
    return FixedTrial.of(Map.of()).outputDirectory(folder).run(objective);
  }

  private void train(Model model, KatibListener.Builder builder, int epochs) {
    KatibListener listener = builder.build();
    model.addListeners(listener);
    for (int epoch = listener.resume(model); epoch < epochs; epoch++) {
      trained.add(epoch);
      ((NeuralNetwork) model).fit(Models.batches(DATA));
    }
  }

  private void train(int epochs) {
    train(network(), KatibListener.builder(), epochs);
  }

  private static double[] last(int count, List<Double> values) {
    return values.subList(values.size() - count, values.size()).stream()
        .mapToDouble(value -> value)
        .toArray();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aResumedModelEndsAsOneThatWasNeverInterrupted(boolean graph) throws Exception {
    Supplier<Model> models =
        () -> {
          Model model = graph ? network().toComputationGraph() : network();
          Nd4j.getRandom().setSeed(1);
          return model;
        };
    Model whole = models.get();
    InMemoryReporter expected =
        FixedTrial.of(Map.of())
            .run(
                trial -> {
                  whole.addListeners(KatibListener.builder().lossEvery(3).build());
                  for (int epoch = 0; epoch < 4; epoch++) {
                    ((NeuralNetwork) whole).fit(Models.batches(DATA));
                  }
                });

    attempt(trial -> train(models.get(), KatibListener.builder().lossEvery(3), 2));
    Model resumed = models.get();
    InMemoryReporter reported =
        attempt(trial -> train(resumed, KatibListener.builder().lossEvery(3), 4));

    assertThat(trained).containsExactly(0, 1, 2, 3);
    assertThat(resumed.params().toFloatVector()).containsExactly(whole.params().toFloatVector());
    assertThat(last(4, reported.values("iteration_loss")))
        .containsExactly(last(4, expected.values("iteration_loss")));
  }

  /** All but AdaBelief, which SameDiff itself cannot train with. */
  static Stream<IUpdater> updaters() {
    return Stream.of(
        new Adam(new ExponentialSchedule(ScheduleType.EPOCH, 0.05, 0.5)),
        new AdaDelta(),
        new AdaGrad(),
        new AdaMax(),
        new AMSGrad(),
        new Nadam(),
        new Nesterovs(),
        new RmsProp(),
        new Sgd());
  }

  @ParameterizedTest
  @MethodSource("updaters")
  void soDoesSameDiff(IUpdater updater) throws Exception {
    List<SameDiff> graphs = List.of(Models.sameDiff(), Models.sameDiff(), Models.sameDiff());
    graphs.forEach(graph -> graph.getTrainingConfig().setUpdater(updater));
    graphs.get(0).fit(Models.batches(DATA), 2);

    for (int epochs : List.of(1, 2)) {
      attempt(
          trial -> {
            KatibListener listener = KatibListener.builder().build();
            for (int epoch = listener.resume(graphs.get(epochs)); epoch < epochs; epoch++) {
              trained.add(epoch);
              graphs.get(epochs).fit(Models.batches(DATA), 1, listener.forSameDiff("out"));
            }
          });
    }

    assertThat(trained).containsExactly(0, 1);
    assertThat(graphs.get(2).getArrForVarName("w").toFloatMatrix())
        .isDeepEqualTo(graphs.get(0).getArrForVarName("w").toFloatMatrix());
  }

  @ParameterizedTest
  @EnumSource(names = {"BY_HAND", "PARALLEL_WRAPPER"})
  void epochsThatTheLoopEndsCountToo(WaysToTrainTest.Way way) throws Exception {
    MultiLayerNetwork first = network();
    attempt(
        trial -> {
          KatibListener listener = KatibListener.builder().build();
          listener.resume(first);
          way.train(first, DATA, listener);
        });
    MultiLayerNetwork second = network();

    attempt(trial -> assertThat(KatibListener.builder().build().resume(second)).isEqualTo(3));

    assertThat(second.params()).isEqualTo(first.params());
    assertThat(second.getUpdater().getStateViewArray())
        .isEqualTo(first.getUpdater().getStateViewArray());
    assertThat(second.getEpochCount()).isEqualTo(first.getEpochCount());
  }

  @Test
  void aTrialThatWasToldToStopTrainsNoMore() throws Exception {
    FixedTrial.of(Map.of()).outputDirectory(folder).stopAfter("loss", 2).run(trial -> train(5));

    attempt(trial -> assertThatThrownBy(() -> train(5)).isInstanceOf(TrialStoppedException.class));

    assertThat(trained).containsExactly(0, 1);
  }

  @Test
  void theBestModelIsThatOfTheCheckpointAndNotOfALostEpoch() throws Exception {
    Iterator<Double> scores = List.of(1.0, 5.0, 9.0, 2.0, 7.0).iterator();
    KatibListener.Builder listener =
        KatibListener.builder()
            .function("score", Model.class, model -> scores.next())
            .saveHighest("score");
    MultiLayerNetwork first = network();
    attempt(trial -> train(first, listener, 2));
    // The third epoch saves its model, and then cannot write its checkpoint.
    Path obstacle = Files.createDirectory(folder.resolve("checkpoint.tmp"));
    assertThatThrownBy(() -> attempt(trial -> train(network(), listener, 3)))
        .hasMessageContaining("Cannot write the checkpoint " + folder);
    Files.delete(obstacle);

    attempt(trial -> train(network(), listener, 3));
    assertThat(BestModel.multiLayerNetwork(folder).params()).isEqualTo(first.params());
    MultiLayerNetwork last = network();
    attempt(trial -> train(last, listener, 4));

    assertThat(BestModel.multiLayerNetwork(folder).params()).isEqualTo(last.params());
    assertThat(trained).containsExactly(0, 1, 2, 2, 3);
    assertThat(folder.toFile().list())
        .containsExactlyInAnyOrder("best-model.zip", "checkpoint.bin");
  }

  @Test
  void aDamagedCheckpointIsNamedAndLeftAsItIs() throws Exception {
    attempt(trial -> train(1));
    Path file = folder.resolve("checkpoint.bin");
    byte[] sound = Files.readAllBytes(file);
    byte[] flipped = sound.clone();
    flipped[sound.length / 2] ^= 1;

    for (byte[] bytes :
        List.of(
            flipped,
            Arrays.copyOf(sound, sound.length - 1),
            new byte[0],
            new byte[8],
            new byte[99])) {
      Files.write(file, bytes);
      assertThatThrownBy(() -> attempt(trial -> train(2)))
          .isInstanceOf(KatibException.class)
          .hasMessageContainingAll(file.toString(), "damaged", "Delete it");
      assertThat(file).hasBinaryContent(bytes);
    }
  }

  @Test
  void whatCouldNotGoOnTruthfullyIsRefused() throws Exception {
    attempt(trial -> train(1));

    assertThatThrownBy(
            () -> attempt(trial -> train(Models.classifier(3), KatibListener.builder(), 2)))
        .hasMessageContaining("of another model");
    assertThatThrownBy(
            () ->
                attempt(
                    trial -> {
                      train(1);
                      train(1);
                    }))
        .hasMessageContaining("second model");
    assertThatThrownBy(
            () ->
                attempt(
                    trial -> {
                      KatibListener listener = KatibListener.builder().build();
                      listener.resume(network());
                      WaysToTrainTest.Way.ITERATOR.train(network(), DATA, listener);
                    }))
        .hasMessageContaining("not the one that resume was given");
    assertThatThrownBy(
            () ->
                attempt(
                    trial -> {
                      KatibListener listener = KatibListener.builder().build();
                      WaysToTrainTest.Way.ITERATOR.train(network(), DATA, listener);
                      listener.resume(network());
                    }))
        .hasMessageContaining("before the first fit");
    assertThatThrownBy(
            () -> attempt(trial -> KatibListener.builder().build().resume(SameDiff.create())))
        .hasMessageContaining("setTrainingConfig");
  }

  @Test
  void aTrialsLaterRankReadsAndNeverWrites() throws Exception {
    attempt(trial -> train(1));
    byte[] before = Files.readAllBytes(folder.resolve("checkpoint.bin"));

    attempt(
        trial -> {
          Trial second =
              (Trial)
                  Proxy.newProxyInstance(
                      Trial.class.getClassLoader(),
                      new Class<?>[] {Trial.class},
                      (proxy, method, arguments) ->
                          method.getName().equals("rank") ? 1 : method.invoke(trial, arguments));
          Current.Binding binding =
              Current.bindThread(new InMemoryReporter(), second, new Current.Family(false));
          try (binding) {
            train(network(), KatibListener.builder().saveLowest("loss"), 3);
          }
        });

    assertThat(trained).containsExactly(0, 1, 2);
    assertThat(folder.toFile().list()).containsExactly("checkpoint.bin");
    assertThat(folder.resolve("checkpoint.bin")).hasBinaryContent(before);
  }

  @Test
  void outsideTuneTheFirstRankWritesAndAllOfItsTrialRead() {
    KatibListener.Builder listener = KatibListener.builder().reporter(new InMemoryReporter());
    assertThatThrownBy(() -> train(network(), listener, 1)).hasMessageContaining("checkpointTo");
    train(network(), listener.checkpointTo(folder), 1);
    try {
      System.setProperty("katib4j.rank", "1");
      train(network(), listener.saveLowest("loss").saveTo(folder), 2);
      train(network(), listener, 2);
      System.setProperty("katib.trial.name", "other");
      assertThatThrownBy(() -> train(network(), listener, 2))
          .hasMessageContaining("a folder of its own");
    } finally {
      System.clearProperty("katib4j.rank");
      System.clearProperty("katib.trial.name");
    }

    assertThat(trained).containsExactly(0, 1, 1);
    assertThat(folder.toFile().list()).containsExactly("checkpoint.bin");
  }

  @Test
  void aResumedListenersStepsAreItsEpochs() throws Exception {
    assertThat(attempt(trial -> train(2)).steps("loss")).containsExactly(1L, 2L);
    assertThat(attempt(trial -> train(4)).steps("loss")).containsExactly(3L, 4L);
  }

  @Test
  void listenersThatFollowEachOtherInATrialCountOn() throws Exception {
    InMemoryReporter metrics =
        attempt(
            trial -> {
              for (int fold = 0; fold < 2; fold++) {
                MultiLayerNetwork network = network();
                network.addListeners(KatibListener.builder().validation(DATA).build());
                network.fit(Models.batches(DATA), 2);
              }
            });

    assertThat(metrics.steps("accuracy")).containsExactly(1L, 2L, 3L, 4L);
  }

  @Test
  void itKeepsTheTrialsCheckpointBeforeTrainingAndAfterEachFile() throws Exception {
    List<Boolean> hadFile = new ArrayList<>();
    attempt(
        trial -> {
          Trial watched =
              (Trial)
                  Proxy.newProxyInstance(
                      Trial.class.getClassLoader(),
                      new Class<?>[] {Trial.class},
                      (proxy, method, arguments) -> {
                        if (method.getName().equals("checkpoint")) {
                          hadFile.add(Files.exists(folder.resolve("checkpoint.bin")));
                        }
                        return method.invoke(trial, arguments);
                      });
          Current.Binding binding =
              Current.bindThread(new InMemoryReporter(), watched, new Current.Family(false));
          try (binding) {
            train(2);
          }
        });

    assertThat(hadFile).containsExactly(false, true, true);
  }

  @Test
  void aRecordedCheckpointStillResumes() throws Exception {
    MultiLayerNetwork whole = network();
    whole.fit(Models.batches(DATA), 4);
    Files.copy(
        Path.of("../compat-tests/baselines/format-2/checkpoint.bin"),
        folder.resolve("checkpoint.bin"));

    MultiLayerNetwork resumed = network();
    attempt(trial -> train(resumed, KatibListener.builder(), 4));

    assertThat(trained).containsExactly(2, 3);
    // Another processor rounds differently.
    assertThat(resumed.params().toFloatVector())
        .containsExactly(whole.params().toFloatVector(), within(1e-2f));
  }
}
