package io.katib4j.compat.manifest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.ClusterOptions;
import io.katib4j.tune.EarlyStopping;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.ManifestProblem;
import io.katib4j.tune.Manifests;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The check, with no cluster. */
class ManifestsIT {
  @TempDir Path folder;

  @ParameterizedTest
  @MethodSource("io.katib4j.compat.manifest.Edit#all")
  void eachCaseGetsItsVerdictOnItsLine(Edit edit) {
    List<ManifestProblem> problems = Manifests.check(edit.yaml());

    if (edit.fate() == Edit.Fate.VALID) {
      assertThat(problems).isEmpty();
    } else {
      boolean isError = edit.fate() != Edit.Fate.WARNED;
      assertThat(problems)
          .allMatch(
              problem ->
                  problem.isError() == isError
                      || problem.message().matches(".* stock (Katib|install) .*"))
          .anyMatch(
              problem ->
                  problem.isError() == isError
                      && problem.message().contains(edit.says())
                      && (edit.line() == 0 || problem.line() == edit.line()));
    }
  }

  @Test
  void allProblemsComeAtOnce() throws IOException {
    String yaml =
        Edit.base()
            .replace("- name: rate", "- name: --rate")
            .replace("batch/v1", "kubeflow.org/v1")
            .replace(
                "kind: Job",
                "kind: Job\n      metadata: {labels: {sidecar.istio.io/inject: 'false'}}");

    assertThat(Manifests.check(yaml))
        .extracting(ManifestProblem::line, ManifestProblem::isError)
        .containsExactly(tuple(22, true), tuple(24, true), tuple(26, false));
  }

  @Test
  void theWayAFileIsSavedDoesNotMatter() throws IOException {
    String yaml = Edit.base().replace("maxTrialCount: 1", "maxTrialCount: 0 # größe");
    List<ManifestProblem> clean = Manifests.check(yaml);

    assertThat(clean).hasSize(1);
    for (byte[] bytes :
        List.of(
            yaml.replace("\n", "\r\n").getBytes(UTF_8),
            ("\ufeff" + yaml).getBytes(UTF_8),
            yaml.getBytes(UTF_16),
            ("\ufeff" + yaml).getBytes(UTF_16LE),
            yaml.strip().getBytes(UTF_8))) {
      assertThat(Manifests.check(Files.write(folder.resolve("saved.yaml"), bytes)))
          .isEqualTo(clean);
    }
    for (String other :
        List.of(
            "---\n# notes\n---\n{apiVersion: v1, kind: ConfigMap}\n---\n" + yaml + "...\n",
            "apiVersion: v1\nkind: List\nitems:\n-\n" + yaml.indent(2),
            yaml.replace(
                "{min: \"0.1\", max: \"0.9\"}",
                "{<<: [{min: &low \"0.1\", max: 3}, {step: *low}], max: !!str 0.9}"))) {
      assertThat(Manifests.check(other))
          .extracting(ManifestProblem::message)
          .containsExactly(clean.get(0).message());
    }
  }

  @Test
  void jsonMayHaveTabsAndEscapes() {
    String json =
        """
        {
        \t"apiVersion":"kubeflow.org\\/v1beta1",
        \t"kind":\t"Experiment",
        \t"metadata":{"name":"\\u0041"}
        }
        """;

    assertThat(Manifests.check(json))
        .extracting(problem -> problem.line() + problem.message().substring(0, 12))
        .containsExactly("1spec is miss", "4The name \"A\"");
  }

  @Test
  void unreadableFilesAreRefusedWithTheCause() throws IOException {
    String laughs =
        "a0: &a0 [x, x]\n"
            + IntStream.range(1, 60)
                .mapToObj(i -> "a%d: &a%d [*a%d, *a%3$d]\n".formatted(i, i, i - 1))
                .collect(joining());
    Map.of(
            Edit.base().replace("  name: base", "\tname: base"),
            "4: error: This line is indented with a tab",
            Edit.base().replace("kind: Experiment", "kind: Experiment\nkind: Experiment"),
            "3: error: kind is a duplicate key: it is also on line 2",
            "a: {{ .Values.a }}",
            "render the template",
            "a: &a [*a]",
            "no finished anchor",
            "[".repeat(1_000_000),
            "100 levels",
            laughs,
            "aliases expanded",
            "#".repeat(4 << 20),
            "3 MiB",
            "a: b\nc: \u0000",
            "2: error: YAML cannot hold the character U+0000",
            "",
            "no Katib Experiment")
        .forEach(
            (text, says) ->
                assertThat(Manifests.check(text)).singleElement().asString().contains(says));
    assertThat(
            Manifests.check(
                Files.writeString(folder.resolve("latin.yaml"), "a: b\n# größe", ISO_8859_1)))
        .singleElement()
        .asString()
        .contains("2: error: The file is not UTF-8");
  }

  @Test
  void noInputGivesAnythingButProblems() throws IOException {
    Random random = new Random(1);
    List<Edit> edits = Edit.all();
    List<String> values =
        List.of(
            "",
            "~",
            "[]",
            "{}",
            "[[]]",
            "[~]",
            "[{}]",
            "-1",
            "1e999",
            "'1e999'",
            "0x",
            "09",
            ".nan",
            "'NaN'",
            "true",
            "2147483648",
            "*a",
            "&a b",
            "!x y",
            "|",
            "\"\\U00110000\"",
            "'${trialSpec.Labels[]}'",
            "grid",
            "{<<: 1}",
            "? :",
            "%TAG");
    Set<String> kinds = new HashSet<>();
    for (int i = 0; i < 4_000; i++) {
      StringBuilder text = new StringBuilder(edits.get(random.nextInt(edits.size())).yaml());
      for (int change = random.nextInt(3); change >= 0; change--) {
        int at = random.nextInt(text.length());
        int colon = text.indexOf(": ", at);
        switch (random.nextInt(5)) {
          case 0 -> text.setCharAt(at, (char) random.nextInt(random.nextBoolean() ? 128 : 65_536));
          case 1 -> text.delete(at, at + random.nextInt(40));
          default ->
              text.replace(
                  colon + 1,
                  Math.max(colon + 1, text.indexOf("\n", colon)),
                  " " + values.get(random.nextInt(values.size())));
        }
      }
      for (ManifestProblem problem : Manifests.check(text.toString())) {
        assertThat(problem.line())
            .as("%s%n%s", problem, text)
            .isBetween(1, (int) text.toString().lines().count() + 1);
        kinds.add(problem.message().replaceAll("\"[^\"]*\"|\\S*[.\\d]\\S*", ""));
      }
    }
    assertThat(kinds).hasSizeGreaterThan(60);
  }

  @Test
  void whatTuneRendersAndTheExamplesCheckClean() {
    for (String algorithm :
        List.of(
            "random",
            "tpe",
            "multivariate-tpe",
            "grid",
            "sobol",
            "cmaes",
            "bayesianoptimization")) {
      TuneSpec spec =
          TuneSpec.builder("rendered")
              .parameter(
                  "lr",
                  algorithm.equals("grid")
                      ? Search.uniform(0, 1, 0.25)
                      : Search.logUniform(1e-5, 1))
              .parameter("größe", Search.integer(1, 9, 2))
              .parameter("width", Search.logInteger(1, 8))
              .parameter("text", Search.choice("yes", "1e3", "a ${b} \"c\""))
              .parameter("on", Search.choice("on", "n", "0x10", "1_000", "017", "1e3"))
              .env("EMPTY", "")
              .env("ODD", "${trialParameters.lr} ${trialSpec.Name}")
              .env("WORD", "y")
              .maximize("accuracy")
              .goal(1)
              .additionalMetrics("loss")
              .earlyStopping(EarlyStopping.median())
              .algorithm(Algorithm.named(algorithm).seed(1))
              .trialTimeout(Duration.ofMinutes(1))
              .build();
      ClusterOptions.Builder options =
          ClusterOptions.builder()
              .gpus(1)
              .mountSecret("s", "/s")
              .mountConfigMap("m", "/m")
              .mountClaim("c", "/c")
              .toleration("k", "", "")
              .envFromSecret("s")
              .serviceAccount("a");
      if (algorithm.contains("tpe")) {
        options.imageRepository("localhost:1/trials");
      }
      String yaml = Manifests.render(spec, trial -> {}, options.build());
      assertThat(Manifests.check(yaml)).as(yaml).isEmpty();
    }
    assertThat(Manifests.check(Checkout.ROOT.resolve("examples/manifests/digits-push.yaml")))
        .isEmpty();
  }

  @Test
  void theCommandExitsByWhatItFinds() throws Exception {
    Path good = Files.writeString(folder.resolve("good.yaml"), Edit.base());
    Path bad =
        Files.writeString(folder.resolve("bad.yaml"), Edit.base().replace("minimize", "least"));
    Path script = Checkout.ROOT.resolve("bin/katib4j");

    assertThat(Command.of(script, "check", good).succeed().out()).contains("no problems");
    Command faulty = Command.of(script, "check", good, bad).run();
    assertThat(faulty.status()).isEqualTo(1);
    assertThat(faulty.out()).contains(bad + ":9: error: spec.objective.type");
    assertThat(Command.of(script, "check", folder.resolve("absent")).run().status()).isEqualTo(2);
  }

  @Test
  void createRefusesWhatItCannotSubmitWhole() {
    try (KatibClient katib = KatibClient.inProcess()) {
      assertThatThrownBy(() -> katib.create(Edit.base().replace("minimize", "least")))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("line 9");
      assertThatThrownBy(() -> katib.create(Edit.base() + "---\nkind: Secret"))
          .hasMessageContaining("2 objects");
      assertThatThrownBy(() -> katib.create(Edit.base())).hasMessageContaining("connect()");
    }
  }
}
