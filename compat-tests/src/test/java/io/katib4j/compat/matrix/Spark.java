package io.katib4j.compat.matrix;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The Spark example on a real local Spark. It is compiled here, so that no build needs Spark. */
final class Spark {
  private Spark() {}

  static void check(Case spark, Path folder) throws Exception {
    List<Path> path = Checkout.concat(spark.classPath(), Checkout.TUNE_PATH);
    Path classes = Files.createDirectories(folder.resolve("spark"));
    Path probe =
        Files.writeString(
            classes.resolve("SparkProbe.java"), Checkout.resource("matrix/SparkProbe.java"));
    Command.of(
            Command.THIS_JDK.resolve("bin/javac"),
            Files.readAllLines(Checkout.ROOT.resolve(".mvn/jvm.config")).stream()
                .map(option -> "-J" + option)
                .toList(),
            "-Werror",
            "-XDcompilePolicy=simple",
            "--should-stop=ifError=FLOW",
            "-Xplugin:ErrorProne -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=io.katib4j",
            "-processorpath",
            Command.join(Case.of("lint").get(0).classPath()),
            "-cp",
            Command.join(path),
            "-d",
            classes,
            Checkout.ROOT.resolve("examples/src/spark/TuneSpark.java"),
            Checkout.ROOT.resolve("benchmarks/src/spark/SparkBenchmarks.java"),
            probe)
        .succeed();

    String printed =
        Command.java(
                "@" + Checkout.ROOT.resolve("examples/src/spark/jvm.options"),
                "-XX:TieredStopAtLevel=1",
                "-Dspark.driver.host=127.0.0.1",
                "-cp",
                Command.join(Checkout.concat(List.of(classes), path)),
                "SparkProbe",
                Checkout.ROOT.resolve("examples/src/main/resources/io/katib4j/examples/digits.csv"))
            .env("SPARK_LOCAL_IP", "127.0.0.1")
            .in(classes)
            .succeed()
            .out();

    assertThat(printed)
        .contains("Experiment spark: SUCCEEDED", "95% interval", "The job was cancelled.")
        .containsPattern("Held-out accuracy: 0\\.[89]")
        .containsPattern("Refused: .*Dataset.*inProcess\\(folder\\)")
        .doesNotContain("FAILED");
  }
}
