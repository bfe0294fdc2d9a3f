package io.katib4j.tune;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.internal.TemporaryFolders;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.command.Parser;
import io.katib4j.tune.internal.command.Terminal;
import io.katib4j.tune.internal.file.FileText;
import io.katib4j.tune.internal.file.Key;
import io.katib4j.tune.internal.file.Keys;
import io.katib4j.tune.internal.file.SearchFile;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Study;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A search as a file: read, written, checked, overridden and run. */
class SearchFileTest {
  private static final String SMALL =
      "name: s\nminimize: loss\nparameters:\n  x: {uniform: [0, 1]}\n";

  @TempDir Path folder;

  @Test
  void everyCallOfTheBuilderHasAKey() throws IOException {
    List<String> keys = Keys.all().stream().map(Key::name).toList();
    assertThat(
            calls(TuneSpec.Builder.class)
                .map(call -> call.equals("parameter") ? "parameters" : call))
        .isNotEmpty()
        .isSubsetOf(keys);
    JsonNode schema = Json.MAPPER.readTree(FileText.schema()).get("properties");
    assertThat(calls(Search.class))
        .isNotEmpty()
        .allMatch(schema.at("/parameters/allOf/0/additionalProperties/properties")::has);
    calls(EarlyStopping.class)
        .forEach(
            call ->
                assertThat(read(SMALL + "earlyStopping: " + call).study.stopping())
                    .isEqualTo(((EarlyStopping) make(EarlyStopping.class, call)).spec));
    calls(Algorithm.class)
        .filter(call -> !keys.contains(call) && !List.of("named", "hyperband").contains(call))
        .forEach(
            call ->
                assertThat(
                        read(
                                SMALL + "  y: {integer: [1, 4]}\nalgorithm: " + call,
                                "[0, 1]",
                                "[0, 1, 0.5]")
                            .study
                            .algorithm())
                    .isEqualTo(((Algorithm) make(Algorithm.class, call)).spec));
    String hyperband = "algorithm: hyperband\nsetting: {resource_name: y, r_l: 4}";
    assertThat(read(SMALL + "  y: {integer: [1, 4]}\n" + hyperband).study.algorithm())
        .isEqualTo(Algorithm.hyperband("y", 4).spec);
  }

  @Property(tries = 150, seed = "7")
  void aSpecComesBackFromItsFile(@ForAll long seed) {
    Study study = RandomSearches.of(seed).spec().study;
    assertThat(read(FileText.of(study, Map.of())).study).isEqualTo(study);
  }

  @Property(tries = 10, seed = "8")
  void aSpecWithSeveralEarlierSearchesComesBackFromItsFile(@ForAll long seed) throws IOException {
    RandomSearches search = RandomSearches.of(seed);
    Path exports = TemporaryFolders.removeAtExit(Files.createTempDirectory("earlier"));
    List<String> files = new ArrayList<>();
    for (ExperimentResult each : search.earlier()) {
      files.add(
          Files.writeString(exports.resolve(files.size() + ".json"), each.toJson()).toString());
    }
    Study study = search.warm().spec().study;

    assertThat(read(FileText.of(study, Map.of("startFrom", files))).study).isEqualTo(study);
  }

  @Property(tries = 200, seed = "7")
  void anyTextComesBackFromItsFile(@ForAll String text) {
    Study study = read(SMALL).toBuilder().constant("c", text).build().study;
    assertThat(read(FileText.of(study, Map.of())).study).isEqualTo(study);
  }

  @Test
  void everyKeyIsReadAsItsCallAndWrittenBack() throws IOException {
    TuneSpec built =
        TuneSpec.builder("all")
            .parameter("lr", Search.logUniform(1e-4, 0.1).near(0.003))
            .parameter("rate", Search.logUniform(0.1, 1, 0.1))
            .parameter("width", Search.logInteger(8, 512))
            .parameter("depth", Search.integer(2, 8, 2))
            .parameter("kind", Search.choice("adam", "sgd").near("sgd"))
            .parameter("momentum", Search.uniform(0, 0.9).when("kind", "sgd").when("depth", 2, 4))
            .constant("epochs", 5)
            .rule("width > depth")
            .maximize("score")
            .minimize("bytes")
            .requireAtMost("millis", 5)
            .requireAtLeast("recall", 0.5)
            .goal(0.99)
            .additionalMetrics("loss")
            .metricStrategy("loss", MetricStrategy.MIN)
            .metricPattern("(loss): (\\S+)")
            .baseline(Map.of("lr", 0.01, "rate", 0.5, "width", 64, "depth", 4, "kind", "adam"))
            .tryFirst(Map.of("width", 16))
            .tryFirst(Map.of("kind", "sgd"))
            .algorithm(Algorithm.auto().seed(4_000_000_000L))
            .cost("dollars")
            .earlyStopping(EarlyStopping.median(2, 5))
            .maxTrials(1000)
            .parallelTrials(2)
            .maxFailedTrials(3)
            .repeats(2)
            .retries(1)
            .patience(9)
            .timeBudget(Duration.ofHours(2))
            .trialTimeout(Duration.ofMillis(1500))
            .env("WIDTH", "${trialParameters.width}")
            .cpu(0.5)
            .memory("4Gi")
            .workers(2)
            .jvmOptions("-Dx=1")
            .build();
    Path file = Path.of("src/test/resources/every-key.yaml");
    TuneSpec loaded = TuneSpec.load(file);

    assertThat(loaded.study).isEqualTo(built.study);
    assertThat(loaded.files).containsExactly(Map.entry("self", file.toAbsolutePath()));
    assertThat(read(FileText.of(built.study, Map.of())).study).isEqualTo(built.study);
    assertThat(Keys.all()).allMatch(key -> text(file).contains("\n" + key.name() + ":"));
    assertThat(
            read(FileText.of(read(SMALL + "reuseJvms: yes").study, Map.of()))
                .study
                .resources()
                .reuseJvms())
        .isTrue();
    Study set = read(SMALL + "algorithm: tpe\nsetting: {n_EI_candidates: 4}").study;
    assertThat(read(FileText.of(set, Map.of())).study.algorithm())
        .isEqualTo(Algorithm.tpe().setting("n_EI_candidates", 4).spec);
  }

  @Test
  void aGuessAndACostAreShownAndMayNotChangeOnContinuing() throws IOException {
    String text =
        SMALL
            + "  n: {integer: [1, 5_000], near: 1_000}\n  v: {choice: [1.10, 2], near: 1.1}\n"
            + "maxTrials: 1\ncommand: [echo, loss=1, bill=2, \"${trial.arguments}\"]\n";
    Path file = Files.writeString(folder.resolve("s.yaml"), text);
    run(0, "tune", "-f", file.toString(), "--cost", "bill");

    assertThat(run(0, "show", "s", "--spec"))
        .contains("near: 1000}", "near: 1.10}", "cost: bill")
        .doesNotContain("additionalMetrics");
    assertThat(run(0, "show", "s")).contains("whole, near 1000").doesNotContain("cannot weigh");
    run(0, "tune", "-f", file.toString(), "--cost", "bill", "--continue");
    run(1, "tune", "-f", file.toString(), "--cost", "other", "--continue");
    run(
        1,
        "tune",
        "-f",
        file.toString(),
        "--cost",
        "bill",
        "-p",
        "n=integer(1,5000)",
        "--continue");
  }

  @Test
  void scalarsMeanWhatWasTyped() {
    Study study =
        read(SMALL
                + "  a: {choice: [no, 010, 1.10, on, null, 1_0]}\n"
                + "  b: {choice: [1e-4, 3.10]}\n"
                + "maxTrials: 010\n"
                + "constant: {v: 1.10}\n"
                + "rule: b < 4")
            .study;

    assertThat(study.dimensions().get(1).choices())
        .containsExactly("no", "010", "1.10", "on", "null", "1_0");
    assertThat(study.dimensions().get(2))
        .isEqualTo(Dimension.choice("b", List.of("1e-4", "3.10"), true));
    assertThat(study.budget().maxTrials()).isEqualTo(10);
    assertThat(study.constants()).containsEntry("v", "1.10");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          maxTrails: 3 | 5 | Did you mean "maxTrials"?
          maxTrials: 2.5 | 5 | a whole number
          maxTrials: 99999999999 | 5 | too large
          maxTrials: | 5 | is empty
          seed: 1;maxTrials: 0 | 6 | at least 1
          goal: 0,5 | 5 | a number
          timeBudget: 2 hours | 5 | a time like
          minimize: other | 5 | duplicate key
          command: python3 train.py | 5 | a list
          command: [a, "${trialParameters.y}"] | 5 | trialParameters.y
          earlyStopping: medain | 5 | Did you mean "median"?
          algorithm: tep | 5 | Did you mean "tpe"?
          file: {data: absent.csv} | 5 | does not exist
          directory: absent | 5 | a folder that exists
          rule:;- x > 0;- z > 1 | 7 | "z"
          `  y: {loguniform: [1, 2]}` | 5 | Did you mean "logUniform"?
          `  y: {uniform: [2, 1]}` | 5 | "y"
          `  y: {choice: [[64, 64], [128]]}` | 5 | Quote it
          `  y: {choice: [1.1, 1.10]}` | 5 | twice
          `  y: {uniform: [0, 1], choice: [a]}` | 5 | exactly one
          `  y: {integer: [1, 2], when: {z: a}}` | 5 | "z"
          `  y: {uniform: [0, 1], near: 2}` | 5 | takes 0 to 1
          `  y: {uniform: [0, 1], near: half}` | 5 | a number
          `  y: {choice: [a, b], near: c}` | 5 | takes [a, b]
          algorithm: tpe;cost: seconds | 6 | only by the auto
          ---;name: t | 6 | one mapping
          """)
  void aMistakeHasItsLineAndCause(String more, int line, String cause) throws IOException {
    Path file = Files.writeString(folder.resolve("s.yaml"), SMALL + more.replace(';', '\n'));

    assertThat(run(1, "check", file.toString()))
        .hasLineCount(1)
        .contains("s.yaml:" + line + ": error", cause);
  }

  @Test
  void itHasTheLimitsOfAManifest() {
    assertThatThrownBy(() -> read(SMALL + "#".repeat(3 << 20)))
        .hasMessageContaining("limit of 3 MiB");
    assertThatThrownBy(() -> read(SMALL + "rule: " + "[".repeat(200)))
        .hasMessageContaining("100 levels");
  }

  @Test
  void aSecretIsNotWrittenAndComesFromTheCaller() {
    String text = FileText.of(read(SMALL + "env: {PATH: hunter2}").study, Map.of());

    assertThat(text).doesNotContain("hunter2");
    assertThat(read(text).study.resources().env()).containsEntry("PATH", System.getenv("PATH"));
    assertThatThrownBy(() -> read(SMALL + "env: {A: {fromEnv: NOT_SET_AT_ALL}}"))
        .hasMessageContaining("line 5", "not set");
  }

  @Test
  void flagsOverrideAFileThatRunsInItsFolderAndIsShownToRunAgain() throws IOException {
    Files.writeString(folder.resolve("train.sh"), "echo loss=$1 size=2 speed=3");
    Path file =
        Files.writeString(
            folder.resolve("s.yaml"),
            """
            name: s
            command: [sh, train.sh, "${trialParameters.x}", "${trialParameters.w}"]
            parameters:
              w: {choice: [a, b]}
              x: {uniform: [0, 1]}
            maximize: other
            maxTrials: 50
            baseline: {w: "128", x: 2e-1}
            env: {PATH: {fromEnv: PATH}}
            """);
    run(
        0,
        "tune",
        "-f",
        file.toString(),
        "--max-trials",
        "1",
        "--minimize",
        "loss",
        "--maximize",
        "speed",
        "--minimize",
        "size",
        "-p",
        "w=choice(\"64,64\", '128')",
        "-p",
        "x=uniform(1,2)",
        "--early-stopping");
    String shown = run(0, "show", "s", "--spec");

    assertThat(shown)
        .contains(
            "w: {choice: [\"64,64\", \"128\"]}",
            "minimize: [loss, size]\nmaximize: [speed]",
            "maxTrials: 1\n",
            "earlyStopping: auto")
        .doesNotContain(System.getenv("PATH"));
    Path again = Files.createDirectory(folder.resolve("elsewhere")).resolve("s.yaml");
    Files.writeString(again, shown.replace("[1, 2]", "[0, 2]") + "startFrom: s\n");
    run(0, "tune", "-f", again.toString(), "wider");
    assertThat(run(0, "show", "wider", "--spec")).contains("startFrom: [s]");
    assertThat(run(0, "show", "s")).contains("It is the baseline");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "w=choice([64,64],[128])",
        "w=choice(\"64,64)",
        "w=choice()",
        "w=uniform",
        "w=integer(1,2.5)",
        "w"
      })
  void aFlagThatCannotBeReadWholeIsRefused(String parameter) {
    assertThat(run(2, "tune", "s", "--minimize", "loss", "-p", parameter, "--", "true"))
        .contains("--parameter", "must be");
  }

  @Test
  void theShippedSchemaIsTheTables() {
    assertThat(text(Path.of("../../docs/search.schema.json")))
        .as("the output of 'katib4j schema'")
        .isEqualTo(run(0, "schema"));
  }

  private String run(int status, String... words) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    Terminal terminal =
        new Terminal(
            InputStream.nullInputStream(),
            new PrintStream(out, true, UTF_8),
            new PrintStream(err, true, UTF_8),
            Duration.ofMinutes(1));
    int got =
        Parser.run(
            terminal,
            Cli.INSIDES,
            Stream.concat(Stream.of("--home", folder.resolve("home").toString()), Stream.of(words))
                .toArray(String[]::new));
    assertThat(got).as("%s%s", out, err).isEqualTo(status);
    return (status == 2 ? err : out).toString(UTF_8);
  }

  @Test
  void pythonsBooleansMustSayWhetherTheyAreFlagsOrText() {
    String file = "name: b\nminimize: loss\nparameters:\n  bn: {choice: [False, True]}\n";

    assertThatThrownBy(() -> read(file)).hasMessageContaining("lower case");
    assertThat(read(file, "False, True", "'False', 'True'").study.dimensions().get(0).choices())
        .containsExactly("False", "True");
  }

  private static TuneSpec read(String text, String from, String to) {
    return read(text.replace(from, to));
  }

  private static TuneSpec read(String text) {
    return new SearchFile(null, text.getBytes(UTF_8)).spec((spec, name) -> {});
  }

  private static String text(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }

  private static Stream<String> calls(Class<?> type) {
    return Stream.of(type.getDeclaredMethods())
        .filter(
            method -> Modifier.isPublic(method.getModifiers()) && method.getReturnType() == type)
        .map(Method::getName)
        .distinct();
  }

  private static Object make(Class<?> type, String call) {
    try {
      return type.getMethod(call).invoke(null);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(call + " needs a key", e);
    }
  }
}
