package io.katib4j.compat.trainer;

import static io.katib4j.compat.trainer.TrainingProgram.Job.metrics;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Samples;
import io.katib4j.compat.support.Waits;
import io.katib4j.compat.trainer.TrainingProgram.Job;
import io.katib4j.proto.DbManagerClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.ResourceLock;

/** Trainer's own status server and TrainJob definition, with the rig's API server and tokens. */
@Tag("rig")
@ResourceLock("trainer")
@Execution(ExecutionMode.CONCURRENT)
class RealTrainerIT {
  private static final Path PKI = Path.of("/run/rig/pki");
  private static final String TRAIN_JOBS = "trainjobs.trainer.kubeflow.org";
  private static Command server;
  private static int port;

  @TempDir Path folder;

  @BeforeAll
  static void start() throws Exception {
    Rig.kubectl("apply", "--server-side", "-f", Checkout.tool("trainer/crd.yaml"));
    Waits.until(() -> Rig.kubectl("get", TRAIN_JOBS));
    port = Waits.freePort();
    server =
        Command.of(
                Checkout.tool("trainer/program"),
                port,
                PKI.resolve("tls.crt"),
                PKI.resolve("tls.key"))
            .start()
            .awaitOutput("Starting runtime status server");
  }

  @AfterAll
  static void stop() throws Exception {
    server.close();
    Rig.kubectl("delete", "crd", TRAIN_JOBS);
  }

  @Test
  void aTrialsLastValuesReachTheStatusAndKatib() throws Exception {
    String trial = "in-a-job-" + port;
    Command program =
        Rig.onCluster(inJob(Job.command("many"), create("trial"), "trial"))
            .env("KATIB_TRIAL_NAME", trial)
            .succeed();

    assertThat(program.err().lines()).singleElement().asString().contains("Trainer's limits");
    JsonNode status = status("trial");
    assertThat(metrics(status))
        .hasSize(256)
        .containsEntry("loss", "0.01")
        .containsEntry(TrainingProgram.ODD_NAME, "7");
    assertThat(status.get("progressPercentage").intValue()).isEqualTo(50);
    assertThat(status.get("estimatedRemainingSeconds").intValue()).isPositive();
    try (DbManagerClient katib = DbManagerClient.connect("katib-db-manager.kubeflow", 6789)) {
      assertThat(katib.get(trial, "loss", Duration.ofSeconds(30))).hasSize(100);
    }
  }

  @Test
  void theLargestUpdateIsTaken() throws Exception {
    inJob(Job.command("wide"), create("wide"), "wide").succeed();

    assertThat(metrics(status("wide"))).hasSizeBetween(200, 255).containsKey("😀".repeat(61) + 199);
  }

  @Test
  void theManualsListenerGivesItsProgress() throws Exception {
    Path source =
        Files.writeString(
            folder.resolve("Listens.java"),
            Samples.program(
                "Listens",
                Samples.in(Checkout.ROOT.resolve("docs/trainer.md"), "java").get(1).group(2)));
    inJob(
            Command.java("-cp", Command.join(Checkout.examplesPath()), source),
            create("dl4j"),
            "dl4j")
        .succeed();

    JsonNode status = status("dl4j");
    assertThat(metrics(status)).containsKeys("loss", "accuracy");
    assertThat(status.get("progressPercentage").intValue()).isEqualTo(100);
  }

  @Test
  void anotherJobsTokenAndAJobThatIsGoneAreNamed() throws Exception {
    assertThat(inJob(Job.command("exit"), create("mine"), "theirs").succeed().err())
        .contains("403", "this TrainJob's token");
    assertThat(status("mine").isMissingNode()).isTrue();
    assertThat(inJob(Job.command("exit"), "gone", "gone").succeed().err())
        .contains("404 \"Train job not found\"");
  }

  private static String create(String name) throws Exception {
    Rig.apply(
        "{apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, metadata: {name: "
            + name
            + "}, spec: {runtimeRef: {name: none}}}");
    return name;
  }

  private static JsonNode status(String job) throws Exception {
    return Rig.get(TRAIN_JOBS, job).at("/status/trainerStatus");
  }

  /** Gives a program what Trainer's controller gives a container. */
  private Command inJob(Command program, String job, String tokenFor) throws Exception {
    String path = "trainer.kubeflow.org/v1alpha1/namespaces/team/trainjobs/";
    String token =
        Rig.kubectl("create", "token", "default", "--audience", path + tokenFor + "/status");
    return Job.inside(
        program,
        "https://localhost:" + port + "/apis/" + path + job + "/status",
        PKI.resolve("ca.crt"),
        Files.writeString(folder.resolve("token"), token));
  }
}
