package io.katib4j.compat.launch;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The example programs, as the README runs them. */
@Tag("full")
class ExamplesIT {
  @Test
  void theDigitsReachTheirAccuracy(@TempDir Path folder) throws Exception {
    Command run =
        Command.java("-cp", Command.join(Checkout.examplesPath()), "io.katib4j.examples.TuneDigits")
            .in(folder)
            .succeed();
    assertThat(run.err()).contains("done, ");
    assertThat(run.out()).contains("activation", "Best: trial");
    Path report = folder.toRealPath().resolve("digits.html");
    assertThat(run.out()).contains("Report: " + report);
    assertThat(report).content().contains("Learning curves");
    try (KatibClient katib = KatibClient.local(folder.resolve(".katib4j"))) {
      ExperimentResult result = katib.get("digits").result();
      assertThat(result.trials())
          .hasSize(30)
          .map(TrialResult::state)
          .containsOnly(TrialState.SUCCEEDED, TrialState.EARLY_STOPPED);
      TrialResult best = result.best();
      assertThat(best.objective()).isBetween(0.96, 1.0);
      assertThat(result.trials())
          .filteredOn(trial -> trial.state() == TrialState.SUCCEEDED)
          .allSatisfy(trial -> assertThat(trial.history("loss")).hasSize(20));
    }
  }

  @Test
  void theyNeedOnePlatformsNativesAndNoImageLibrary() throws IOException {
    List<String> jars =
        Checkout.examplesPath().stream().map(jar -> jar.getFileName().toString()).toList();
    assertThat(jars)
        .noneMatch(name -> name.matches(".*(opencv|ffmpeg|leptonica|hdf5|javacv|imageio).*"));
    assertThat(
            jars.stream()
                .filter(name -> name.matches(".*-(linux|windows|macosx|android|ios)-.*"))
                .map(name -> name.replaceAll(".*-(\\w+-\\w+)\\.jar", "$1"))
                .distinct())
        .hasSize(1);
  }

  @Test
  void twoWorkersTrainOneModel(@TempDir Path folder) throws Exception {
    Command.java("-cp", Command.join(Checkout.examplesPath()), "io.katib4j.examples.TuneWorkers")
        .in(folder)
        .succeed();

    try (KatibClient katib = KatibClient.local(folder.resolve(".katib4j"))) {
      TrialResult best = katib.get("shards").result().best();
      assertThat(best.objective()).isBetween(45.0, 65.0);
      // Each has seen half of the patients, so only a collective gives them the same model.
      assertThat(List.of(best.log(), best.log(1)))
          .allSatisfy(
              log -> assertThat(log).containsPattern("17[67] patients, RMSE " + best.objective()));
    }
  }

  @Test
  void xgboostLoadsAModelFromItsFront(@TempDir Path folder) throws Exception {
    String out =
        Command.java(
                "-cp", Command.join(Checkout.examplesPath()), "io.katib4j.examples.TuneXgboost")
            .in(folder)
            .succeed()
            .out();

    try (KatibClient katib = KatibClient.local(folder.resolve(".katib4j"))) {
      ExperimentResult result = katib.get("diabetes").result();
      assertThat(result.trials())
          .hasSize(10)
          .allSatisfy(
              trial -> {
                assertThat(trial.state()).isEqualTo(TrialState.SUCCEEDED);
                assertThat(trial.has("max_depth"))
                    .isEqualTo(trial.getString("booster").equals("gbtree"))
                    .isNotEqualTo(trial.has("lambda"));
                assertThat(trial.outputDirectory().resolve("model.ubj"))
                    .hasSize(requireNonNull(trial.metrics().get("bytes")).longValue());
              });
      assertThat(result.trials())
          .map(trial -> trial.getString("booster"))
          .contains("gbtree", "gblinear");
      assertThat(result.paretoFront())
          .anyMatch(trial -> out.contains("Loaded trial " + trial.number() + "."));
      // Always guessing the mean gives 77.
      assertThat(result.best().objective()).isBetween(50.0, 65.0);
    }
    assertThat(Double.parseDouble(out.replaceFirst("(?s).*unseen patients: ", "")))
        .isBetween(45.0, 65.0);
  }
}
