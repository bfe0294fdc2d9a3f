package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rig;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A DL4J trial that loses its pod in the middle of an epoch. */
@Tag("rig")
@Tag("slow")
class Dl4jCheckpointIT {
  private static final String NAME = "evicted-digits";

  /** It prints the losses of a run that nothing interrupts, and leaves the same one to Katib. */
  private static final String PROGRAM =
      """
      import io.katib4j.*;
      import io.katib4j.dl4j.KatibListener;
      import io.katib4j.examples.Digits;
      import io.katib4j.testing.FixedTrial;
      import io.katib4j.tune.*;
      import java.nio.file.*;
      import java.util.Map;

      public class Evicted {
        static void train(Trial trial) throws Exception {
          var network = Digits.network(0.01, 16, "relu");
          var listener = KatibListener.builder()
              .validation(Digits.validation()).lossEvery(15).saveLowest("val_loss").build();
          network.addListeners(listener);
          Path notes = trial.outputDirectory().resolve("finished.txt");
          int first = listener.resume(network);
          for (int epoch = first; epoch < 5; epoch++) {
            Files.writeString(notes, epoch + " ", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            if (epoch == 3 && first == 0 && trial.getBoolean("waits")) {
              var data = Digits.training();
              for (int batch = 0; batch < 20; batch++) {
                network.fit(data.next());
              }
              Katib.flush();
              System.out.println("In the fourth epoch");
              Thread.sleep(180_000);
            }
            network.fit(Digits.training());
          }
          System.out.println("Went on from " + first + ", and finished " + Files.readString(notes) + "in all");
        }

        public static void main(String[] args) throws Exception {
          var whole = FixedTrial.of(Map.of("waits", false))
              .outputDirectory(Path.of(args[1])).run(Evicted::train);
          System.out.println("val_loss " + whole.values("val_loss"));
          System.out.println("iteration_loss " + whole.values("iteration_loss"));
          TuneSpec spec = TuneSpec.builder(args[0])
              .parameter("x", Search.uniform(0, 1)).constant("waits", true)
              .minimize("val_loss").additionalMetrics("iteration_loss")
              .algorithm(Algorithm.random()).maxTrials(1).maxFailedTrials(1)
              .cpu(0.1).memory("1Gi").jvmOptions("-XX:TieredStopAtLevel=1").build();
          try (KatibClient katib = KatibClient.connect(ClusterOptions.builder().context("editor").build())) {
            katib.tune(spec, Evicted::train);
          }
        }
      }
      """;

  @Test
  void finishedEpochsAreNotTrainedAgain(@TempDir Path folder) throws Exception {
    Path classes = folder.resolve("classes");
    Command.compile(
        Files.writeString(folder.resolve("Evicted.java"), PROGRAM),
        Checkout.examplesPath(),
        classes);
    String path = Command.join(Checkout.concat(List.of(classes), Checkout.examplesPath()));
    String whole =
        Rig.onCluster(Command.java("-cp", path, "Evicted", NAME, folder.resolve("whole")))
            .succeed()
            .out();

    try (KatibClient katib = KatibClient.connect(Rig.as("admin").build())) {
      try {
        Experiment experiment = katib.get(NAME);
        String pod = Rig.awaitPod(experiment, "In the fourth epoch");
        Rig.kubectl(
            "create",
            "--raw",
            "/api/v1/namespaces/team/pods/" + pod + "/eviction",
            "-f",
            Rig.file(
                "{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", \"metadata\": {\"name\":"
                    + " \""
                    + pod
                    + "\"}}"));
        ExperimentResult result = experiment.await(Duration.ofMinutes(2));

        assertThat(result.trials())
            .as("%s", result)
            .extracting(TrialResult::state)
            .containsExactly(TrialState.SUCCEEDED);
        assertThat(result.best().log()).contains("Went on from 3, and finished 0 1 2 3 4 in all");
        assertThat(result.best().history("val_loss")).hasSize(5);
        for (String metric : List.of("val_loss", "iteration_loss")) {
          String printed = whole.replaceAll("(?s).*" + metric + " \\[([^]]*)].*", "$1");
          // Sums of floats differ in their last digits between this machine and a pod.
          assertThat(
                  result.best().history(metric).stream().mapToDouble(MetricPoint::value).toArray())
              .as(metric)
              .containsExactly(
                  Arrays.stream(printed.split(", ")).mapToDouble(Double::parseDouble).toArray(),
                  within(1e-4));
        }
      } finally {
        katib.delete(NAME);
      }
    }
  }
}
