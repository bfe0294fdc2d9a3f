package io.katib4j.compat.backend;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Samples;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The runnable jar and its script, on a local folder. */
class CliIT {
  @TempDir Path folder;

  @Test
  void theScriptWorksThroughALinkAndReadingMakesNoFolder() throws Exception {
    Path link =
        Files.createSymbolicLink(folder.resolve("a link"), Checkout.ROOT.resolve("bin/katib4j"));

    Command list = Command.of(link, "list", "-o", "json").in(folder).succeed();
    assertThat(list.out()).isEqualTo("[ ]\n");
    assertThat(list.err()).isEmpty();
    assertThat(folder.resolve(".katib4j")).doesNotExist();
  }

  @Test
  @Tag("rig")
  void theManualsLineTunesAPythonScript() throws Exception {
    String line = Samples.in(Checkout.ROOT.resolve("docs/programs.md"), "sh").get(0).group(2);

    Command tune =
        Command.of("sh", "-c", line).env("KATIB4J_HOME", folder).in(Checkout.ROOT).succeed();

    assertThat(tune.out())
        .contains("Experiment sgd: SUCCEEDED")
        .containsPattern("Best: trial \\d, rmse=0\\.[5-8]")
        .doesNotContain("FAILED");
    try (KatibClient katib = KatibClient.local(folder)) {
      TrialResult first = katib.get("sgd").result().trials().get(0);
      assertThat(first.history("rmse")).hasSize(20);
      assertThat(first.log()).contains("\"step\": 20");
    }
  }

  @Test
  void theSettingsOfAUsersPicocliDoNotApply() throws Exception {
    Command version = Command.java("-Dpicocli.trace=DEBUG", "-jar", Checkout.CLI, "-V").succeed();

    assertThat(version.out() + version.err()).isEqualTo("katib4j " + Checkout.VERSION + "\n");
  }

  @Test
  @Tag("full")
  void itSteersWhatAnotherProcessRunsAndThenRunsItToTheEnd() throws Exception {
    Path gate = folder.resolve("gate");
    try (KatibClient katib = KatibClient.local(folder)) {
      Experiment experiment = Driver.start(katib, gate.toString()).quiet();
      awaitWaitingTrials(experiment, 1);
      List<TrialResult> finished = experiment.result().trials().subList(0, 2);

      try (Command watch = cli("watch", "lasting").start();
          Command log = cli("logs", "lasting", "4", "-f").start()) {
        watch.awaitOutput("2/4 done, 2 running");
        log.awaitOutput("pid ");
        Command late = cli("watch", "lasting", "--timeout", "1s").run();
        assertThat(late.status()).isEqualTo(5);
        assertThat(late.err()).contains("runs on: watch it again");
        Command locked = cli("delete", "lasting", "--yes").run();
        assertThat(locked.status()).isEqualTo(1);
        assertThat(locked.err()).hasLineCount(1).contains("'katib4j stop'").doesNotContain("()");

        Command unasked = cli("delete", "lasting").run();
        assertThat(unasked.status()).isEqualTo(1);
        assertThat(unasked.err()).contains("'katib4j stop'").doesNotContain("[y/N]");

        JsonNode changed = json("resume", "lasting", "--max-trials", 5);
        assertThat(changed.get("maxTrials").intValue()).isEqualTo(5);
        assertThat(experiment.result().state()).isEqualTo(ExperimentState.RUNNING);

        assertThat(json("stop", "lasting").get("state").asText()).isEqualTo("INTERRUPTED");
        assertThat(experiment.await().state()).isEqualTo(ExperimentState.INTERRUPTED);
        assertThat(log.status()).isZero();
        assertThat(watch.status()).isEqualTo(5);
        assertThat(watch.out() + watch.err()).contains("'katib4j resume'").doesNotContain("()");
      }

      try (Command resume = cli("resume", "lasting").start()) {
        awaitWaitingTrials(experiment, 2);
        // The JVM takes this as it takes Ctrl-C, which a build in the background would ignore.
        resume.process().toHandle().destroy();
        assertThat(resume.status()).isEqualTo(143);
        assertThat(resume.err()).contains("Finished trials are kept");
      }

      Files.createFile(gate);
      JsonNode result = json("resume", "lasting");
      assertThat(result.get("trials").findValuesAsText("state"))
          .hasSize(5)
          .containsOnly("SUCCEEDED");
      assertThat(experiment.result().trials()).containsAll(finished);

      assertThat(cli("delete", "lasting").run().status()).isEqualTo(1);
      cli("report", "lasting").succeed();
      assertThat(folder.resolve("lasting.html")).content().contains("lasting-t5");
    }
  }

  /** Waits until the third and fourth trials have each been started that often, and still run. */
  private static void awaitWaitingTrials(Experiment experiment, int starts) {
    Waits.until(
        () ->
            assertThat(experiment.result().trials().subList(2, 4))
                .allMatch(trial -> trial.state() == TrialState.RUNNING)
                .allMatch(trial -> trial.log().split("pid ", -1).length > starts));
  }

  private JsonNode json(Object... words) throws Exception {
    Object[] all = Stream.concat(Stream.of("--json"), Stream.of(words)).toArray();
    return new ObjectMapper().readTree(cli(all).succeed().out());
  }

  private Command cli(Object... words) {
    return Command.java("-jar", Checkout.CLI, List.of(words))
        .env("KATIB4J_HOME", folder)
        .in(folder);
  }
}
