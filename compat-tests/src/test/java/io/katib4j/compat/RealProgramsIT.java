package io.katib4j.compat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.katib4j.Objective;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.EarlyStopping;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.Search;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.TuneSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What real libraries and a compiled program print is read as it was meant. */
@Tag("rig")
class RealProgramsIT {
  @TempDir Path folder;
  private KatibClient katib;

  @BeforeEach
  void open() {
    katib = KatibClient.local(folder.resolve("store"));
  }

  @AfterEach
  void close() {
    katib.close();
  }

  private static TuneSpec.Builder one(String metric) {
    return TuneSpec.builder("real")
        .parameter("x", Search.choice(-0.0005))
        .minimize(metric)
        .maxTrials(1);
  }

  private TrialResult python(TuneSpec.Builder spec, String script) {
    String python = Checkout.tool("python/bin/python").toString();
    TrialResult trial = run(spec, python, "-c", script, "${trial.arguments}").get(0);
    assertThat(trial.state()).as(trial.message()).isEqualTo(TrialState.SUCCEEDED);
    return trial;
  }

  private List<TrialResult> run(TuneSpec.Builder spec, String... words) {
    return katib.tune(spec.build(), Objective.command(words)).quiet().await().trials();
  }

  private static String manualsPattern(String program) throws IOException {
    return Files.readAllLines(Checkout.ROOT.resolve("docs/programs.md")).stream()
        .filter(line -> line.startsWith("| " + program))
        .findFirst()
        .orElseThrow()
        .split("`", -1)[3];
  }

  private static List<Double> curve(TrialResult trial, String metric) {
    return trial.history(metric).stream().map(MetricPoint::value).toList();
  }

  @Test
  void tqdmIsNoReportOnEitherStream() {
    TrialResult trial =
        python(
            one("loss"),
            """
            import json, sys
            from tqdm import tqdm
            for first, file in (1, sys.stderr), (3, sys.stdout):
                for step in tqdm((first, first + 1), file=file, mininterval=0):
                    bar = tqdm(range(3), file=file, mininterval=0, leave=step % 2)
                    for batch in bar:
                        bar.set_postfix(loss=0.001 * batch)
                    if step % 2:
                        print(json.dumps({"step": step, "loss": step}))
                    else:
                        tqdm.write(f"step={step} loss={step}")
            """);

    assertThat(curve(trial, "loss")).containsExactly(1.0, 2.0, 3.0, 4.0);
  }

  @Test
  void scikitLearnTakesItsArgumentsAndLogsToStandardError() throws IOException {
    TrialResult trial =
        python(
            one("score").parameter("scale", Search.choice(true)).constant("slow", false),
            """
            import argparse, logging, os
            from sklearn import datasets, linear_model, model_selection
            parser = argparse.ArgumentParser()
            parser.add_argument("--x", type=float)
            parser.add_argument("--scale", action="store_true")
            args = parser.parse_args()
            assert args.scale and args.x == -0.0005
            rows = datasets.load_diabetes(return_X_y=True)
            score = model_selection.cross_val_score(linear_model.Ridge(-args.x), *rows, verbose=3).mean()
            logging.warning(f"score={score!r}")
            print(score, file=open(os.environ["KATIB4J_OUTPUT"] + "/score", "w"))
            """);

    assertThat(curve(trial, "score"))
        .containsExactly(
            Double.valueOf(Files.readString(trial.outputDirectory().resolve("score"))));
  }

  @Test
  void theManualsPatternReadsXgboost() throws IOException {
    TrialResult trial =
        python(
            one("valid-rmse").metricPattern(manualsPattern("XGBoost")),
            """
            import numpy, os, xgboost
            rows = numpy.random.default_rng(1).random((60, 3))
            train, valid = (xgboost.DMatrix(part, part.sum(1)) for part in (rows[:40], rows[40:]))
            seen = {}
            xgboost.train({"nthread": 1}, train, 5, evals=[(train, "train"), (valid, "valid")], evals_result=seen)
            print(min(seen["valid"]["rmse"]), file=open(os.environ["KATIB4J_OUTPUT"] + "/best", "w"))
            """);

    assertThat(curve(trial, "valid-rmse")).hasSize(5);
    assertThat(trial.objective())
        .isCloseTo(
            Double.valueOf(Files.readString(trial.outputDirectory().resolve("best"))),
            within(1e-5));
  }

  /** The lines imitate these two libraries, which are too large to install for it. */
  @Test
  void theManualsPatternsReadTheFormsOfKerasAndHuggingFace() throws IOException {
    TrialResult trial =
        python(
            one("loss")
                .additionalMetrics("eval_loss")
                .metricPattern(manualsPattern("Keras"))
                .metricPattern(manualsPattern("Hugging Face")),
            """
            print("Epoch 1/1")
            print("\\r1/2 ━━   0s 9ms/step - loss: 0.0100", end="")
            print("\\b" * 30 + "\\r2/2 ━━━━ 0s 9ms/step - loss: 4.1000e-01 - val_loss: 0.5200")
            print({"eval_loss": 0.52, "epoch": 1.0})
            print({"epoch": "2", "eval_loss": "0.25"})
            """);

    assertThat(curve(trial, "loss")).containsExactly(0.41);
    assertThat(curve(trial, "eval_loss")).containsExactly(0.52, 0.25);
  }

  @Test
  void aCProgramThatBuffersItsLinesFinishesAndIsToldSo() throws Exception {
    Files.writeString(
        folder.resolve("fit.c"),
        """
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        int main(int count, char **words) {
          int x = atoi(words[1]);
          for (int step = 1; step <= 4; step++) {
            printf("step=%d loss=%d\\n", step, step < 4 ? x : -x);
            usleep(100000);
          }
        }
        """);
    Command.of("gcc", "-o", "fit", "fit.c").in(folder).succeed();

    List<TrialResult> trials =
        run(
            TuneSpec.builder("c")
                .parameter("x", Search.integer(1, 2))
                .minimize("loss")
                .algorithm(Algorithm.grid())
                .tryFirst(Map.of("x", 1))
                .earlyStopping(EarlyStopping.successiveHalving(2, 2)),
            folder.resolve("fit").toString(),
            "${trialParameters.x}");

    assertThat(trials).extracting(TrialResult::state).containsOnly(TrialState.SUCCEEDED);
    assertThat(trials).extracting(TrialResult::objective).containsExactly(-1.0, -2.0);
    assertThat(trials.get(1).log()).contains("stdbuf -oL");
  }
}
