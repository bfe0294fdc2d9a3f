package io.katib4j.compat.trainer;

import static io.katib4j.compat.trainer.TrainingProgram.Job.metrics;
import static io.katib4j.compat.trainer.TrainingProgram.ODD_NAME;
import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rows;
import io.katib4j.compat.support.Waits;
import io.katib4j.compat.trainer.TrainingProgram.Job;
import io.katib4j.proto.EmbeddedDbManager;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Programs in a TrainJob, whose status server is on loopback. */
@Execution(ExecutionMode.CONCURRENT)
class TrainerIT {
  private static final Map<String, String> LAST = Map.of(ODD_NAME, "7", "loss", "0.01");
  private static Identity identity;
  private static Identity stranger;

  private FakeTrainer trainer;
  private Path ca;
  private Path token;

  @BeforeAll
  static void makeKeys(@TempDir Path keys) throws Exception {
    identity = Identity.make(keys.resolve("server.p12"));
    stranger = Identity.make(keys.resolve("stranger.p12"));
  }

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    trainer = new FakeTrainer(identity);
    ca = Files.writeString(folder.resolve("ca.crt"), stranger.pem() + identity.pem());
    token = Files.writeString(folder.resolve("token"), "first\n");
  }

  @AfterEach
  void stop() {
    trainer.close();
  }

  private Command program(String ending) {
    return inJob(Job.command(ending));
  }

  private Command inJob(Command program) {
    return Job.inside(program, trainer.url(), ca, token)
        .env("KUBERNETES_SERVICE_HOST", "127.0.0.1");
  }

  private static Command asTrial(Command program, EmbeddedDbManager katib) {
    return program.env("KATIB_TRIAL_NAME", "t").env("KATIB_DB_MANAGER_ADDRESS", katib.address());
  }

  /** Returns all but the one of how the odd name is printed. */
  private static List<String> warnings(Command program) throws IOException {
    return program.err().lines().filter(line -> !line.contains("is printed as")).toList();
  }

  @ParameterizedTest
  @CsvSource({"exit,,", "flush,,", "close,second,2", "hook,late,3"})
  void everyEndingDeliversTheLastValues(String ending, String name, String value) throws Exception {
    Instant start = Instant.now();
    Command program = program(ending).succeed();
    long intervals = Duration.between(start, Instant.now()).toSeconds() / 5;

    assertThat(warnings(program)).isEmpty();
    assertThat(metrics(trainer.last())).containsAllEntriesOf(LAST);
    if (name != null) {
      assertThat(metrics(trainer.last())).containsEntry(name, value);
    }
    assertThat(trainer.last().get("progressPercentage").intValue()).isEqualTo(50);
    assertThat(trainer.last().get("estimatedRemainingSeconds").intValue()).isPositive();
    assertThat(Instant.parse(trainer.last().get("lastUpdatedTime").asText()))
        .isBetween(start.minusSeconds(1), Instant.now());
    assertThat(trainer.updates).hasSizeLessThanOrEqualTo(3 + (int) intervals);
  }

  @Test
  void trainingThatGoesOnDuringExitDoesNotFloodTheServer() throws Exception {
    Instant start = Instant.now();
    program("trains-on").succeed();

    assertThat(metrics(trainer.last())).containsKey("step");
    assertThat(trainer.updates)
        .hasSizeLessThan(15 + 2 * (int) Duration.between(start, Instant.now()).toSeconds());
  }

  @Test
  void aTrialReachesBothThroughFailedUpdates() throws Exception {
    trainer.faults.addAll(List.of(500, 429));
    try (EmbeddedDbManager katib = EmbeddedDbManager.start()) {
      assertThat(asTrial(program("many"), katib).succeed().err().lines())
          .filteredOn(line -> line.contains("limits"))
          .hasSize(1);

      assertThat(Rows.values(katib.port(), "t", "")).hasSize(402);
      assertThat(metrics(trainer.last())).hasSize(256).containsAllEntriesOf(LAST);
    }
  }

  @Test
  void aReplacedTokenIsReadAgainAndSigtermDelivers() throws Exception {
    trainer.token = "second";
    try (Command program = program("wait").start().awaitOutput("waiting")) {
      Waits.until(() -> assertThat(trainer.requests).hasPositiveValue());
      Files.writeString(token, "second");
      program.process().destroy();

      assertThat(program.status()).isEqualTo(143);
      assertThat(metrics(trainer.last())).isEqualTo(LAST);
    }
  }

  @Test
  void aReplacedAuthorityIsReadAgainWhileTraining() throws Exception {
    Files.writeString(ca, stranger.pem());
    try (Command program = program("wait").start().awaitOutput("is the authority")) {
      assertThat(trainer.requests).hasValue(0);
      Files.writeString(ca, identity.pem());

      Waits.until(() -> assertThat(metrics(trainer.last())).isEqualTo(LAST));
      assertThat(warnings(program)).hasSize(1);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "KATIB4J_MODE, off, false,",
    "PET_NODE_RANK, 1, false,",
    "JOB_COMPLETION_INDEX, 0, true,",
    "KATIB4J_MODE, stdout, true,",
    "KATIB4J_MODE, push, true, trial name is missing in this TrainJob"
  })
  void theModeAndTheRankDecide(String variable, String value, boolean sends, String warning)
      throws Exception {
    String err = String.join("\n", warnings(program("exit").env(variable, value).succeed()));

    assertThat(trainer.updates.isEmpty()).isEqualTo(!sends);
    assertThat(err).matches(warning == null ? "" : ".*" + warning + ".*");
  }

  /** If each of its thousand flushes waited, the program would not end in time. */
  @Test
  void aTrainerThatNeverAnswersFailsNoTrial() throws Exception {
    try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        EmbeddedDbManager katib = EmbeddedDbManager.start()) {
      String url = "https://127.0.0.1:" + silent.getLocalPort() + "/status";
      Command program =
          asTrial(program("flushes"), katib)
              .env("KUBEFLOW_TRAINER_SERVER_URL", url)
              .env("KATIB4J_FLUSH_TIMEOUT", 4)
              .succeed();

      assertThat(Rows.values(katib.port(), "t", "loss")).hasSize(1_100);
      assertThat(program.err()).contains(url, "flush does not wait", "lacks the last values");
      assertThat(program.err().lines()).hasSizeLessThanOrEqualTo(3);
    }
  }

  /** The retries of these faults outlast what any other status is waited for. */
  @Tag("full")
  @Test
  void anOptimizationJobsResultIsWaitedForAsAResult() throws Exception {
    trainer.faults.addAll(Collections.nCopies(14, 503));

    Command program = program("exit").env("KUBEFLOW_TRAINER_OPT_lr", 1).succeed();

    assertThat(program.err()).doesNotContain("lacks");
    assertThat(metrics(trainer.last())).containsAllEntriesOf(LAST);
  }

  @Test
  void anOptimizationJobGetsNoNumberFromATrialThatLosesItsLastUpdateOrDiverges() throws Exception {
    try (Command program =
        program("wait").env("KUBEFLOW_TRAINER_OPT_lr", 1).start().awaitOutput("waiting")) {
      Waits.until(() -> assertThat(trainer.updates).isNotEmpty());
      trainer.faults.addAll(Collections.nCopies(9, 422));
      program.process().destroy();
      program.status();

      assertThat(program.err()).contains("lacks this trial's last values");
      assertThat(metrics(trainer.last()).get("loss")).endsWith(" so far");
    }
    trainer.faults.clear();

    program("diverges").env("KUBEFLOW_TRAINER_OPT_lr", 1).succeed();
    assertThat(metrics(trainer.last())).isEqualTo(Map.of(ODD_NAME, "7", "loss", "NaN"));
  }

  @Test
  void aKatibThatIsDownDoesNotCostTheStatus() throws Exception {
    Command program =
        program("hook").env("KATIB_TRIAL_NAME", "t").env("KATIB4J_FLUSH_TIMEOUT", 4).succeed();

    assertThat(program.err()).contains("Could not store");
    assertThat(metrics(trainer.last())).containsAllEntriesOf(LAST).containsKey("late");
  }

  @ParameterizedTest
  @CsvSource({
    "KUBEFLOW_TRAINER_SERVER_URL, http://127.0.0.1:1/status, no https address",
    "KUBEFLOW_TRAINER_SERVER_TOKEN, '', KUBEFLOW_TRAINER_SERVER_TOKEN is not set",
    "KUBEFLOW_TRAINER_SERVER_CA_CERT, missing.crt, SERVER_CA_CERT cannot be read",
    "KUBEFLOW_TRAINER_SERVER_TOKEN, s3cret, Check that it is a path",
    "JDK_JAVA_OPTIONS, '--limit-modules java.base,java.logging,jdk.unsupported', java.net.http"
  })
  void aBrokenSetUpIsNamedAndLosesNothing(String variable, String value, String cause)
      throws Exception {
    Command program =
        program("exit").env(variable, value).env("KATIB4J_FLUSH_TIMEOUT", 2).succeed();

    assertThat(program.err())
        .contains("Cannot update the TrainJob's status", cause)
        .doesNotContain("s3cret");
    assertThat(program.out()).contains("loss=0.01\n");
  }

  @ParameterizedTest
  @ValueSource(ints = {404, 422})
  void aRefusalIsNamed(int code) throws Exception {
    trainer.faults.addAll(List.of(code, code, code, code));

    assertThat(program("exit").succeed().err()).contains("answers " + code + " \"On purpose\"");
  }

  @Test
  void theTrialsOfASearchInsideAJobLeaveItsStatusAlone(@TempDir Path home) throws Exception {
    Command search =
        inJob(Command.main(Checkout.TUNE_PATH, Searching.class)).env("KATIB4J_HOME", home);

    assertThat(search.succeed().out()).contains("best 0.5");
    assertThat(trainer.requests).hasValue(0);
  }
}
