package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.Objective;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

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
