package io.katib4j.dl4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.MetricsReporter;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Set;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.nd4j.linalg.dataset.DataSet;

class ProgressTest {
  private static final DataSet DATA = Models.classes(3, 1);

  private final Set<String> told = new LinkedHashSet<>();

  private KatibListener.Builder listener() {
    return KatibListener.builder()
        .reporter(
            (MetricsReporter)
                Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    new Class<?>[] {MetricsReporter.class},
                    (proxy, method, arguments) -> {
                      if (method.getName().equals("reportProgress")) {
                        told.add(arguments[0] + "/" + arguments[1]);
                      }
                      return null;
                    }));
  }

  @ParameterizedTest
  @EnumSource
  void eachEpochCountsOnce(WaysToTrainTest.Way way) {
    try (KatibListener listener = listener().epochs(3).build()) {
      way.train(Models.classifier(3), DATA, listener);
    }
    assertThat(told).endsWith("1/3", "2/3", "3/3");
  }

  @Test
  void sameDiffsFirstEpochIsTimedToo() {
    Models.sameDiff().fit(Models.batches(DATA), 2, listener().epochs(2).build().forSameDiff("out"));
    assertThat(told).containsExactly("0/2", "1/2", "2/2");
  }

  @Test
  void aResumedRunStartsAtItsCheckpoint(@TempDir Path folder) {
    train(listener().checkpointTo(folder).build(), 2);
    assertThat(told).as("without epochs(n)").isEmpty();

    train(listener().checkpointTo(folder).epochs(4).build(), 4);
    assertThat(told).containsExactly("2/4", "3/4", "4/4");
  }

  private static void train(KatibListener listener, int epochs) {
    MultiLayerNetwork network = Models.classifier(3);
    network.addListeners(listener);
    network.fit(Models.batches(DATA), epochs - listener.resume(network));
  }
}
