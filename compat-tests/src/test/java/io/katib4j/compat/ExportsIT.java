package io.katib4j.compat;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Samples;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Optimizer;
import io.katib4j.tune.Proposal;
import io.katib4j.tune.Search;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.TuneSpec;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The manual's lines for pandas and MLflow, run with the real ones. */
@Tag("rig")
class ExportsIT {
  @TempDir static Path folder;

  @BeforeAll
  static void tune() {
    TuneSpec spec =
        TuneSpec.builder("line")
            .parameter("x", Search.integer(1, 2))
            .minimize("loss")
            .algorithm(Algorithm.grid())
            .build();
    try (KatibClient katib = KatibClient.local(folder.resolve(".katib4j"))) {
      ExperimentResult result =
          katib
              .tune(
                  spec,
                  trial -> {
                    trial.reportMetric("loss", 2.0 * trial.getInt("x"));
                    trial.reportMetric("loss", 1e-9 * trial.getInt("x"));
                    trial.reportMetric("train/size", 7);
                    if (trial.getInt("x") == 2) {
                      throw new IllegalStateException("two \"lines\",\nof text");
                    }
                  })
              .quiet()
              .await();
      result.save(folder.resolve("trials.csv"));
      result.saveHistory(folder.resolve("history.csv"));
    }
  }

  @Test
  void pandasReadsBothTables() throws Exception {
    String printed =
        python(
                Samples.only("exports.md", "python")
                    + """
                    print(curves.shape, points["time"].dt.tz)
                    for row in joined[joined["parameter.x"] == 1].to_dict("records"):
                        print(row["metric"], row["step"], row["value"], row["metric.train/size"])
                    print(sorted(joined[joined["state"] == "FAILED"]["value"]))
                    """)
            .succeed()
            .out();

    assertThat(printed.lines())
        .containsExactly(
            "(4, 2) UTC",
            "loss 1 2.0 7.0",
            "loss 2 1e-09 7.0",
            "train/size 1 7.0 7.0",
            "[2e-09, 4.0, 7.0]");
  }

  @Test
  void optunasTablesLoadAndStartASearch() throws Exception {
    String best =
        Command.of(
                Checkout.tool("python/bin/python"),
                "-c",
                """
                import optuna
                def objective(trial):
                    rate = trial.suggest_float("rate", 1e-5, 1, log=True)
                    if trial.suggest_categorical("deep", [True, False]):
                        rate += trial.suggest_int("layers", 2, 5)
                    trial.set_user_attr("note", "a, b")
                    if trial.number == 2:
                        raise optuna.TrialPruned()
                    return float("nan") if trial.number == 3 else rate
                study = optuna.create_study(direction="maximize", sampler=optuna.samplers.RandomSampler(1))
                study.optimize(objective, n_trials=12)
                study.trials_dataframe().to_csv("optuna.csv")
                print(study.best_params["rate"], study.best_params["layers"], study.best_value)
                both = optuna.create_study(directions=["maximize", "minimize"])
                both.optimize(lambda trial: (trial.suggest_float("rate", 0, 1), 7), n_trials=3)
                both.trials_dataframe().to_csv("both.csv", index=False)
                """)
            .in(folder)
            .succeed()
            .out();
    List<Double> expected = Stream.of(best.strip().split(" ")).map(Double::valueOf).toList();
    TuneSpec.Builder spec =
        TuneSpec.builder("next")
            .parameter("rate", Search.logUniform(1e-5, 1))
            .parameter("deep", Search.choice(true, false))
            .parameter("layers", Search.integer(2, 5).when("deep", true))
            .maximize("score");
    Path file = folder.resolve("optuna.csv");

    assertThat(ExperimentResult.load(file).trials())
        .extracting(TrialResult::state)
        .hasSize(12)
        .contains(TrialState.EARLY_STOPPED, TrialState.FAILED);
    assertThat(ExperimentResult.load(file, spec.build()).best().objective())
        .isEqualTo(expected.get(2));
    Proposal first = Optimizer.create(spec.build().toBuilder().startFrom(file).build()).ask();
    assertThat(List.of(first.getDouble("rate"), (double) first.getInt("layers")))
        .isEqualTo(expected.subList(0, 2));
    assertThat(
            ExperimentResult.load(folder.resolve("both.csv"), spec.minimize("size").build())
                .best()
                .metrics())
        .containsEntry("size", 7.0);
  }

  @Test
  void mlflowGetsEachTrialWithItsCurves() throws Exception {
    int port = Waits.freePort();
    String address = "http://127.0.0.1:" + port;
    String store = "sqlite:///" + folder.resolve("mlflow.db");
    Path source =
        Files.writeString(
            folder.resolve("Log.java"), Samples.program("Log", Samples.only("exports.md", "java")));
    try (Command unused =
        mlflow(
                Command.of(
                    Checkout.tool("mlflow/bin/mlflow"),
                    "server",
                    "--workers=1",
                    "--port=" + port,
                    "--backend-store-uri=" + store))
            .start()) {
      Waits.until(() -> URI.create(address + "/health").toURL().openStream().close());
      Command.java(
              "-cp",
              Command.join(Checkout.concat(Checkout.examplesPath(), List.of(Samples.MLFLOW))),
              source)
          .env("MLFLOW_TRACKING_URI", address)
          .in(folder)
          .succeed();

      Command read =
          python(
                  """
                  import mlflow
                  client = mlflow.MlflowClient()
                  for run in client.search_runs(client.get_experiment_by_name("line").experiment_id):
                      loss = client.get_metric_history(run.info.run_id, "loss")
                      print(run.info.run_name[:5], run.data.params, run.info.status,
                            sorted((m.step, m.value) for m in loss), run.data.metrics["train/size"])
                  """)
              .env("MLFLOW_TRACKING_URI", address);
      assertThat(read.succeed().out().lines())
          .containsExactlyInAnyOrder(
              "line- {'x': '1'} FINISHED [(1, 2.0), (2, 1e-09)] 7.0",
              "line- {'x': '2'} FAILED [(1, 4.0), (2, 2e-09)] 7.0");
    }
  }

  private static Command python(String program) {
    return mlflow(Command.of(Checkout.tool("mlflow/bin/python"), "-c", program));
  }

  private static Command mlflow(Command command) {
    return command
        .env("MLFLOW_DISABLE_TELEMETRY", true)
        .env("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", false)
        .in(folder);
  }
}
