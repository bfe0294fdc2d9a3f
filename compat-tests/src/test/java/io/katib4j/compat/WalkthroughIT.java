package io.katib4j.compat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Samples;
import io.katib4j.tune.KatibClient;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Follows docs/walkthrough.md, with its own code and commands. */
class WalkthroughIT {
  private static final Path PAGE = Checkout.ROOT.resolve("docs/walkthrough.md");
  private static final String LOCAL = "KatibClient.local()";
  private static final String CLUSTER = "KatibClient.connect()";

  @TempDir Path clone;

  @BeforeEach
  void linkTheCheckout() throws IOException {
    for (String folder : List.of("bin", "examples", "sdk")) {
      Files.createSymbolicLink(clone.resolve(folder), Checkout.ROOT.resolve(folder));
    }
  }

  @Test
  void onALaptop() throws Exception {
    follow(text -> text.replace(CLUSTER, LOCAL).replace(" --cluster", ""), each -> each);

    try (KatibClient katib = KatibClient.local(clone.resolve(".katib4j"))) {
      assertThat(katib.list()).isEmpty();
    }
  }

  @Tag("rig")
  @Test
  void onACluster() throws Exception {
    try (KatibClient katib = KatibClient.connect(Rig.editor().build())) {
      // Each trial is a pod, so there are fewer.
      follow(
          text -> text.replace(LOCAL, CLUSTER).replace("maxTrials(20)", "maxTrials(4)"),
          Rig::onCluster);

      assertThat(katib.list()).doesNotContain("eights");
      assertThat(clone.resolve(".katib4j")).doesNotExist();
    }
  }

  private void follow(UnaryOperator<String> edit, UnaryOperator<Command> place) throws Exception {
    List<String> java = samples("java", edit);
    List<String> lines = samples("sh", edit);
    Path report = clone.resolve("eights.html");

    Files.writeString(clone.resolve("Eights.java"), java.get(0));
    assertThat(run(lines.get(0), place))
        .contains("Experiment eights: SUCCEEDED")
        .doesNotContain("FAILED");
    assertThat(report).content().contains("Learning curves");

    Files.delete(report);
    assertThat(run(lines.get(1), place)).contains("Best: trial");
    assertThat(report).content().contains("Learning curves");

    Files.writeString(
        clone.resolve("Fetch.java"),
        "import io.katib4j.tune.*; import java.nio.file.*;"
            + " class Fetch { public static void main(String[] args) {"
            + java.get(1)
            + "}}");
    String printed = run(lines.get(0).replace("Eights", "Fetch"), place);
    double objective = Double.parseDouble(printed.substring(printed.lastIndexOf('}') + 1));
    assertThat(lossOfTheFetchedModel()).isCloseTo(objective, within(1e-9));
    // Never saying "eight" gives 0.1.
    assertThat(objective).isLessThan(0.09);

    run(lines.get(2), place);
  }

  private double lossOfTheFetchedModel() throws IOException {
    double[] weights =
        new ObjectMapper().readValue(clone.resolve("winner/weights.json").toFile(), double[].class);
    Path digits = clone.resolve("examples/src/main/resources/io/katib4j/examples/digits.csv");
    double loss = 0;
    for (String line : Files.readAllLines(digits).subList(0, 400)) {
      String[] row = line.split(",", -1);
      double sum = 0;
      for (int i = 0; i < 64; i++) {
        sum += weights[i] * Integer.parseInt(row[i]) / 16;
      }
      loss += Math.pow(1 / (1 + Math.exp(-sum)) - (row[64].equals("8") ? 1 : 0), 2);
    }
    return loss / 400;
  }

  private String run(String line, UnaryOperator<Command> place) throws Exception {
    String path = Command.THIS_JDK.resolve("bin") + File.pathSeparator + System.getenv("PATH");
    return place.apply(Command.of("sh", "-c", line).env("PATH", path).in(clone)).succeed().out();
  }

  private static List<String> samples(String language, UnaryOperator<String> edit)
      throws IOException {
    return Samples.in(PAGE, language).stream().map(sample -> edit.apply(sample.group(2))).toList();
  }
}
