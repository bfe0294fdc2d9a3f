package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.Objective;
import io.katib4j.internal.Names;
import io.katib4j.internal.program.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@DisabledOnOs(OS.WINDOWS)
class CommandTest {
  private static TuneSpec.Builder spec() {
    return TuneSpec.builder("c")
        .parameter("x", Search.integer(1, 2))
        .minimize("loss")
        .algorithm(Algorithm.grid())
        .tryFirst(Map.of("x", 1));
  }

  private static List<TrialResult> run(
      KatibClient katib, TuneSpec.Builder spec, String script, String... arguments) {
    String[] words =
        Stream.concat(Stream.of("sh", "-c", script, "sh"), Stream.of(arguments))
            .toArray(String[]::new);
    return katib.tune(spec.build(), Objective.command(words)).quiet().await().trials();
  }

  @Test
  void aValueStaysOneArgumentAndAnInactiveOneIsLeftOut() throws IOException {
    String odd = "a b; $(exit 1) ${trialParameters.x} \\1";
    try (KatibClient katib = KatibClient.inProcess()) {
      List<TrialResult> trials =
          run(
              katib,
              spec().parameter("odd", Search.choice(odd).when("x", 2)),
              "printf %s \"$2\" > \"$1/got\"; echo loss=$#",
              "${trial.output}",
              "${trialParameters.odd}");

      assertThat(trials).extracting(TrialResult::objective).containsExactly(1.0, 2.0);
      assertThat(Files.readString(trials.get(1).outputDirectory().resolve("got"))).isEqualTo(odd);
    }
  }

  @Test
  void inAChildJvmTooAMissingMetricGetsAdviceForACommand(@TempDir Path folder) {
    try (KatibClient katib = KatibClient.local(folder)) {
      assertThat(
              run(katib, spec().maxTrials(1), "echo loss: $1", "${trialParameters.x}")
                  .get(0)
                  .message())
          .contains("loss: 1", "metricPattern");
    }
  }

  @Test
  void earlyStoppingEndsItAndItsChildrenAtThatStep() throws IOException {
    try (KatibClient katib = KatibClient.inProcess()) {
      TrialResult stopped =
          run(
                  katib,
                  spec()
                      .requireAtMost("size", 5)
                      .earlyStopping(EarlyStopping.successiveHalving(2, 2)),
                  """
                  (sleep 600 & echo $! > "$KATIB4J_OUTPUT/orphan")
                  for step in 1 2 3 4; do echo "step=$step loss=$1"; echo "step=$step size=1"; done
                  [ $1 = 1 ] || sleep 600
                  """,
                  "${trialParameters.x}")
              .get(1);

      assertThat(stopped.state()).isEqualTo(TrialState.EARLY_STOPPED);
      assertThat(stopped.isFeasible()).isTrue();
      assertThat(stopped.history("loss")).extracting(MetricPoint::step).containsExactly(1L, 2L);
      long orphan =
          Long.parseLong(Files.readString(stopped.outputDirectory().resolve("orphan")).strip());
      // One that nobody has reaped has no command.
      assertThat(ProcessHandle.of(orphan).flatMap(each -> each.info().command())).isEmpty();
    }
  }

  @Test
  void aStoppedCommandsChildrenGetTimeToSave() {
    try (KatibClient katib = KatibClient.inProcess()) {
      TrialResult stopped =
          run(
                  katib,
                  spec().earlyStopping(EarlyStopping.successiveHalving(2, 2)),
                  """
                  (trap 'sleep 0.2; touch "$KATIB4J_OUTPUT/saved"; exit' TERM
                   for step in 1 2 3; do echo "step=$step loss=$1" >&2; done
                   [ $1 = 1 ] || { sleep 600 & wait; }) &
                  wait
                  """,
                  "${trialParameters.x}")
              .get(1);

      assertThat(stopped.state()).isEqualTo(TrialState.EARLY_STOPPED);
      assertThat(stopped.history("loss")).hasSize(2);
      assertThat(stopped.outputDirectory().resolve("saved")).exists();
    }
  }

  @Test
  void aCommandThatHasFinishedIsNotStopped() {
    try (KatibClient katib = KatibClient.inProcess()) {
      List<TrialResult> trials =
          run(
              katib,
              spec().earlyStopping(EarlyStopping.successiveHalving(2, 2)),
              "printf 'step=1 loss=%s\\nstep=2 loss=%s\\nstep=3 loss=-%s\\n' $1 $1 $1",
              "${trialParameters.x}");

      assertThat(trials).extracting(TrialResult::state).containsOnly(TrialState.SUCCEEDED);
      assertThat(trials).extracting(TrialResult::objective).containsExactly(-1.0, -2.0);
      assertThat(trials.get(1).message()).contains("stdbuf -oL");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "loss: 0.5",
        "Loss is 0.5.",
        "train loss=0.1 val loss=0.5",
        "[3]\tvalid-loss:0.5",
        "{'loss': np.float64(0.5), 'epoch': 1}",
        "INFO:root:{\"loss\":0.5,\"n\":1}"
      })
  void theAdvisedPatternReadsTheLineThatIsQuoted(String line) {
    try (KatibClient katib = KatibClient.inProcess()) {
      String script = "echo \"$1\"; echo done";
      String message = run(katib, spec().maxTrials(1), script, line).get(0).message();
      String pattern = message.replaceFirst("(?s).*metricPattern: (.*)", "$1");

      assertThat(message).contains(Names.quote(line)).doesNotContain("reportMetric");
      assertThat(run(katib, spec().maxTrials(1).metricPattern(pattern), script, line))
          .extracting(TrialResult::objective)
          .containsExactly(0.5);
    }
  }

  @Test
  void aPatternNeitherHangsNorCutsANumber() {
    try (KatibClient katib = KatibClient.inProcess()) {
      TuneSpec.Builder spec =
          spec().maxTrials(1).metricPattern("((?:a+)+)(b)").metricPattern("(loss) ([\\d.]+)");

      assertThat(run(katib, spec, "printf %050000d 0 | tr 0 a; echo; echo loss 1.5e-3"))
          .extracting(TrialResult::objective)
          .containsExactly(0.0015);
    }
    assertThatThrownBy(
            () ->
                spec()
                    .metricPattern("loss: (\\S+)")
                    .metricPattern("(a)(\\1)")
                    .metricPattern("((a{999}){999}){999}")
                    .build())
        .hasMessageContainingAll("3 problems", "two groups", "linear time", "too large");
  }

  @Test
  void argumentsHoldWhatIsActiveAndNoOptionIsLeftBehind() {
    try (KatibClient katib = KatibClient.inProcess()) {
      TuneSpec.Builder spec =
          spec()
              .parameter("bias", Search.choice(-0.0005).when("x", 2))
              .parameter("on", Search.choice(true).when("x", 2))
              .parameter("off", Search.choice(false))
              .parameter("mode", Search.choice("false", "auto").when("x", 1))
              .tryFirst(Map.of("x", 1, "mode", "false"));
      String script = "echo \"$*\" > \"$KATIB4J_OUTPUT/got\"; echo loss=1";

      assertThat(run(katib, spec, script, "-b", "${trialParameters.bias}", "${trial.arguments}"))
          .extracting(each -> Files.readString(each.outputDirectory().resolve("got")).strip())
          .containsOnly(
              "--x=1 --mode=false", "--x=1 --mode=auto", "-b -0.0005 --x=2 --bias=-0.0005 --on");
      assertThatThrownBy(
              () -> run(katib, spec, "a ${trial.arguments}", "--fast", "${trialParameters.bias}"))
          .hasMessageContainingAll("2 problems", "a word of its own", "whether --fast");
    }
  }

  @Test
  void aParameterThatNothingPassesOnIsNamed() {
    List<String> names = List.of("a", "b", "c");
    List<String> variables = List.of("${trialParameters.b}");

    assertThat(new Program(List.of("run", "${trialParameters.a}")).unreached(names, variables))
        .containsExactly("c");
    assertThat(new Program(List.of("run", "${trial.arguments}")).unreached(names, variables))
        .isEmpty();
    assertThat(new Program(List.of("/usr/bin/java", "Main")).unreached(names, variables)).isEmpty();
  }

  @Test
  void aFailureHasItsCodeAndLastLinesAndIsRetried() {
    try (KatibClient katib = KatibClient.inProcess()) {
      assertThat(
              run(katib, spec().retries(1), "echo loss=1; echo no luck >&2; exit 3")
                  .get(0)
                  .message())
          .startsWith("The command \"sh\" failed with exit code 3: no luck\n")
          .contains("loss=1", "attempt 2");
      assertThat(
              katib
                  .tune(spec().build(), Objective.command("python train.py"))
                  .quiet()
                  .await()
                  .message())
          .contains("Cannot start the command", "no shell");
    }
  }

  @Test
  void placeholdersAreCheckedBeforeAnythingRuns() {
    try (KatibClient katib = KatibClient.inProcess()) {
      assertThatThrownBy(
              () ->
                  run(katib, spec(), "true", "${trialParameters.y}", "${trialFiles.z}", "${HOME}"))
          .hasMessageContainingAll("2 problems", "trialParameters.y", "trialFiles.z");
      assertThatThrownBy(
              () ->
                  spec()
                      .jvmOptions("-Da=${trialParameters.y}", "${trialParameters.x}")
                      .env("A", "${trialParameters.x")
                      .build())
          .hasMessageContainingAll(
              "3 problems", "none of [trialParameters.x]", "hyphen", "closing brace");
      assertThatThrownBy(() -> run(katib, spec().env("A", "${trialParameters.x}"), "true"))
          .hasMessageContaining("KatibClient.local()");
      assertThat(katib.list()).isEmpty();
    }
  }
}
