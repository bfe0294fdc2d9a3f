package io.katib4j.tune.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.Objective;
import io.katib4j.tune.Backstage;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import io.katib4j.tune.internal.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Going on with a command's experiment, and handing on its winner. */
class HandOnTest {
  @TempDir Path folder;
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private KatibClient client = KatibClient.inProcess();

  @BeforeEach
  void writeScript() throws IOException {
    write("train.sh", "echo $0 $* > $2/ran; echo $1 > $2/model; echo $1 >> $3; echo loss=$1");
    write("log.txt", "of an earlier run");
    client = KatibClient.inProcess(folder.resolve("home"));
  }

  @AfterEach
  void close() {
    client.close();
  }

  @Test
  void continuesUnderOneNameAndNamesWhatDiffers() throws IOException {
    assertThat(steering().tune(spec(1).build(), command(), true)).isZero();
    assertThat(steering().tune(spec(1).build(), command(), true)).isZero();
    client.close();
    client = KatibClient.inProcess(folder.resolve("home"));

    assertThat(client.list()).containsExactly("p");
    assertThatThrownBy(() -> steering().tune(spec(2).retries(2).build(), command(), true))
        .hasMessageContaining("retries was not set and is 2");
    assertThatThrownBy(() -> steering().tune(spec(2).env("A", "b").build(), command(), true))
        .hasMessageContaining("the variable A");
    assertThatThrownBy(() -> steering().tune(spec(2).build(), Objective.command("true"), true))
        .hasMessageContaining("the command was");
    write("train.sh", "echo loss=0");
    assertThatThrownBy(() -> steering().tune(spec(1).build(), command(), true))
        .hasMessageContaining("train.sh, which its command names, has changed");
  }

  @Test
  void aChangedShippedFileIsADifference() throws IOException {
    Path data = write("data.csv", "1");
    steering().tune(spec(1).file("data", data).build(), command(), true);
    write("data.csv", "2");

    assertThatThrownBy(() -> steering().tune(spec(2).file("data", data).build(), command(), true))
        .hasMessageContaining("${trialFiles.data} has changed");
  }

  @Test
  void anEditDuringTheRunStopsItAndKeepsNoResultOfIt() throws IOException {
    write("train.sh", "echo loss=$1; if [ $1 != 9 ]; then echo '#' >> $0; fi");

    assertThatThrownBy(() -> steering().tune(spec(3).build(), command(), false))
        .hasMessageContaining("train.sh, which its command names, has changed");
    assertThat(views().find("p").snapshot().finished()).isEqualTo(1);
  }

  @Test
  void theWinnerIsTypedAndItsExportLoads() throws IOException {
    steering().tune(spec(3).build(), command(), true);
    out.reset();

    assertThat(new Winner(views(), false).print("p", null, false)).isZero();

    JsonNode winner = Json.MAPPER.readTree(out.toString(UTF_8));
    int x = winner.at("/parameters/x").intValue();
    assertThat(winner.at("/parameters/scale").isBoolean()).isTrue();
    assertThat(winner.at("/constants").toString()).isEqualTo("{\"epochs\":3,\"v\":\"1.10\"}");
    assertThat(Path.of(winner.get("output").asText(), "model")).hasContent("" + x);
    assertThat(winner.at("/command/2").asText()).isEqualTo("" + x);
    assertThat(Path.of(winner.get("output").asText(), "ran"))
        .content()
        .contains("--epochs=3")
        .isEqualToIgnoringWhitespace(
            winner.get("command").valueStream().skip(1).map(JsonNode::asText).collect(joining()));
    assertThat(winner.at("/gain/mean").doubleValue()).isEqualTo(9 - x).isPositive();
    ExperimentResult result = client.get("p").result();
    assertThat(result.toJson()).doesNotContain("train.sh");
    assertThat(ExperimentResult.load(write("p.json", result.toJson())).best().parameters())
        .isEqualTo(result.best().parameters());
  }

  @Test
  void anOlderNamesakesWinnerIsGivenOnlyWhenAskedFor() {
    steering().tune(spec(1).build(), command(), false);
    steering().tune(spec(1).build(), command(), false);
    Winner winner = new Winner(views(), false);

    assertThatThrownBy(() -> views().show("p", "best")).hasMessageContaining("p-2");
    assertThatThrownBy(() -> winner.print("p", null, false)).hasMessageContaining("p-2");
    assertThat(winner.print("p", null, true)).isZero();
    assertThat(winner.print("p-2", null, false)).isZero();
  }

  @Test
  void aResumeRunsInTheKeptDirectoryAndFailsIfAllItsTrialsDo() throws IOException {
    client.close();
    client = KatibClient.local(folder.resolve("home"));
    Objective command = Objective.command("sh", "-c", "echo loss=1; ! test -e broken");
    steering().tune(spec(1).build(), command, true);
    Path record = folder.resolve("home/experiments/p/experiment.json");
    Path kept = folder.resolve("kept");
    String here = Path.of("").toAbsolutePath().toString();
    Files.writeString(record, Files.readString(record).replace(here, kept.toString()));
    Steering.Change more = new Steering.Change(2, null, null, null);

    assertThatThrownBy(() -> steering().resume("p", more))
        .hasMessageContaining(kept + ", which is gone");
    Files.createDirectories(kept.resolve("broken"));
    assertThat(steering().resume("p", more)).isEqualTo(Exit.FAILED);
    Files.delete(kept.resolve("broken"));
    Files.writeString(record, Files.readString(record).replace(kept.toString(), here));
    assertThat(steering().tune(spec(3).build(), command, true)).isZero();
    assertThat(client.get("p").result().trials()).hasSize(3);
  }

  private static TuneSpec.Builder spec(int trials) {
    return TuneSpec.builder("p")
        .parameter("x", Search.choice(1, 2, 3))
        .parameter("scale", Search.choice(true, false))
        .constant("epochs", 3)
        .constant("v", "1.10")
        .baseline(Map.of("x", 9, "scale", false))
        .minimize("loss")
        .parallelTrials(1)
        .maxTrials(trials);
  }

  private Objective command() {
    return Objective.command(
        "sh",
        folder + "/train.sh",
        "${trialParameters.x}",
        "${trial.output}",
        folder + "/log.txt",
        "${trial.arguments}");
  }

  private Path write(String name, String text) throws IOException {
    return Files.writeString(folder.resolve(name), text + "\n");
  }

  private Steering steering() {
    return new Steering(views(), false, null);
  }

  private Views views() {
    PrintStream stream = new PrintStream(out, true, UTF_8);
    Terminal terminal = new Terminal(InputStream.nullInputStream(), stream, stream, Duration.ZERO);
    return new Views(terminal, Backstage.INSIDES, true, client);
  }
}
