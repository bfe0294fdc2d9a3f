package io.katib4j.compat;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Samples;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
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
