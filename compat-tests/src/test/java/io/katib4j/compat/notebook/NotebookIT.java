package io.katib4j.compat.notebook;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.OutsideProject;
import io.katib4j.compat.support.Rig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The real kernel. */
@Tag("rig")
class NotebookIT {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"local", "connect"})
  void theExampleRunsAndShowsItsReport(String client) throws Exception {
    String notebook =
        Files.readString(Checkout.ROOT.resolve("examples/digits.ipynb"))
            .replace("target/", Checkout.ROOT + "/examples/target/")
            .replace("KatibClient.local()", "KatibClient." + client + "()")
            .replace("maxTrials(16)", "maxTrials(2)");

    Rig.onCluster(Jupyter.execute(folder, notebook)).succeed();

    List<JsonNode> cells = Jupyter.cells(folder);
    JsonNode waiting = cells.get(cells.size() - 3);
    assertThat(waiting.at("/metadata/updates").asInt()).isPositive();
    assertThat(Jupyter.shown(waiting, "text/html")).contains("<progress", "2/2 done", "0 failed");
    assertThat(Double.parseDouble(Jupyter.shown(cells.get(cells.size() - 1), "text/plain")))
        .isBetween(0.8, 1.0);
    JsonNode report = cells.get(cells.size() - 2);
    assertThat(Jupyter.shown(report, "text/plain")).contains("Best: trial");
    assertThat(Jupyter.shown(report, "text/html").replaceAll("</?iframe[^>]*>", ""))
        .as("what an untrusted notebook keeps")
        .contains("is trusted", "Best: trial");
    JsonNode page =
        Jupyter.browse(
                List.of(
                    Files.writeString(
                        folder.resolve("cell.html"),
                        "<!DOCTYPE html><meta charset=utf-8>"
                            + Jupyter.shown(report, "text/html"))))
            .get("cell");
    assertThat(page.get("console")).isEmpty();
    assertThat(page.at("/light/charts").asInt()).isGreaterThanOrEqualTo(6);
    assertThat(page.at("/use/followed/row").asText()).isNotEmpty();
  }

  @Test
  void cellsCanBeEditedAndInterrupted() throws Exception {
    String tune =
        "katib.tune(spec, trial -> trial.reportMetric(\"loss\","
            + " loss(trial.getDouble(\"x\")))).await().best().objective()";
    Path settings =
        OutsideProject.withBuiltJars(Files.createDirectories(folder.resolve("home/.m2")))
            .settings();
    String notebook =
        Jupyter.notebook(
            "%maven io.katib4j:katib4j-tune:" + Checkout.VERSION,
            Checkout.resource("notebook/tune.jsh").replaceAll("(?s)var spec.*", ""),
            "var spec = TuneSpec.builder(\"cells\").parameter(\"x\","
                + " Search.choice(4)).minimize(\"loss\").build();\n"
                + "var katib = KatibClient.local();",
            tune,
            "double loss(double x) { return new Bowl().at(x) + 100; }\nshift = new Shift(2);",
            tune,
            "//interrupt\n"
                + "String gate = new File(\"gate\").getAbsolutePath();\n"
                + "katib.tune(spec, trial -> { while (!new File(gate).exists()) Thread.sleep(20);"
                + " trial.reportMetric(\"loss\", 7); }).await()",
            "new File(gate).createNewFile();\n"
                + "katib.list().stream().map(name ->"
                + " katib.get(name).quiet().await().best().objective()).toList()");

    Jupyter.execute(folder, notebook)
        .env("JJAVA_JVM_OPTS", "-Duser.home=" + settings.getParent().getParent())
        .succeed();

    List<JsonNode> cells = Jupyter.cells(folder);
    assertThat(cells.get(6).path("outputs").toString()).containsIgnoringCase("interrupt");
    assertThat(Jupyter.shown(cells.get(7), "text/plain")).isEqualTo("[1.5, 104.0, 7.0]");
  }
}
