package io.katib4j.tune;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.command.Parser;
import io.katib4j.tune.internal.command.Terminal;
import io.katib4j.tune.internal.engine.Studies;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredExperiment;
import io.katib4j.tune.internal.stored.StoredTrial;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The commands, on experiments that lie in a folder. */
class CliTest {
  private static final String ESCAPE = "\u001b";
  private static final String CHOICE = "é" + ESCAPE + "[2J";
  private static final String MANIFEST = "../../examples/manifests/digits-push.yaml";

  @TempDir Path home;
  private InputStream in = InputStream.nullInputStream();
  private Duration patience = Duration.ofMinutes(1);

  @BeforeEach
  void storeExperiments() throws IOException {
    store("good", ExperimentState.SUCCEEDED, 0.25, 0.5, Double.NaN);
    store("failed", ExperimentState.FAILED, Double.NaN);
    store("cut", ExperimentState.RUNNING);
  }

  @Test
  void listHasARowForEachExperiment() throws IOException {
    assertThat(run("list").data())
        .matches(
            """
            NAME    STATE        DONE  RUNNING  FAILED  OBJECTIVE  BEST  STARTED           LAST
            cut     INTERRUPTED  0/3   0        0       loss
            failed  FAILED       1/3   0        1       loss             DATE  DATE
            good    SUCCEEDED    3/3   0        1       loss       0.25  DATE  DATE
            """
                .replace("DATE", "19\\d\\d-\\d\\d-\\d\\d \\d\\d:\\d\\d"));
    JsonNode json = run("list", "--json").json();
    assertThat(json.at("/2/bestValue").doubleValue()).isEqualTo(0.25);
    assertThat(json.at("/2/maxTrials").intValue()).isEqualTo(3);
    assertThat(json.at("/1/best").isNull()).isTrue();
    for (String words : List.of("-o json list", "list -ojson", "list --output=json")) {
      assertThat(run(words.split(" ")).json()).isEqualTo(json);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "{\"format\": 1, \"sp", "{\"format\": 99}", ESCAPE + "c"})
  void aDamagedExperimentIsListedWithTheRestAndCanBeDeleted(String record) throws IOException {
    Files.writeString(folder("failed").resolve("experiment.json"), record);

    Outcome list = run("list");
    assertThat(list.data()).contains("failed  UNREADABLE", "0.25");
    assertThat(list.err).hasLineCount(1).contains("failed").doesNotContain(ESCAPE);
    assertThat(run("list", "--json").json().at("/1/state").textValue()).isEqualTo("UNREADABLE");
    run("show", "failed").refused(1, "failed");
    type("y\n");
    assertThat(run("delete", "failed").status).isEqualTo(record.contains("99") ? 1 : 0);
  }

  @Test
  void usersTextIsHarmlessInTablesAndExactInJson() throws IOException {
    assertThat(run("show", "good").data())
        .contains("Best: trial 1", "é [2J")
        .doesNotContain(ESCAPE);
    assertThat(run("show", "good", "--json").json().at("/trials/0/parameters/c").textValue())
        .isEqualTo(CHOICE);
    assertThat(run("list", "--" + ESCAPE).err).contains("Unknown option").doesNotContain(ESCAPE);
    assertThat(run("show", "good", "--events").data()).contains("t3 FAILED boom 3");
  }

  @ParameterizedTest
  @CsvSource({
    "watch good, 0",
    "watch failed, 4",
    "watch cut, 5",
    "resume good, 0",
    "resume failed, 4"
  })
  void aWaitExitsByHowTheExperimentEnded(String words, int status) {
    Outcome outcome = run(words.split(" "));

    assertThat(outcome.status).isEqualTo(status);
    assertThat(outcome.out).startsWith("Experiment ").doesNotContain("resume()");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          --json                        | 2 | Name a command
          lsit                          | 2 | Did you mean "list"?
          show                          | 2 | 'NAME'. See 'katib4j show --help'
          show good 1 cut               | 2 | 'cut'
          show good 9                   | 3 | no trial "9"
          tune a -p x=normal(0,1) --minimize l -- true | 2 | The keys are
          tune a -p x=integer(0,1) -- true | 2 | --minimize or --maximize
          compare good                  | 2 | NAME
          delete good absent --yes      | 3 | no experiment
          list -o yaml                  | 2 | text or json
          list -n team                  | 2 | one or the other
          list --context=               | 2 | it is empty
          list --home no-such-folder    | 2 | There is no folder no-such-folder
          watch good --timeout soon     | 2 | 90s
          report good out.xlsx          | 2 | or give --format
          report good no/such/out.csv   | 1 | its folder exists
          resume good --max-trials 0    | 2 | --max-trials is 0
          resume good --parallel-trials 9 | 2 | at most --max-trials
          logs good --rank 2            | 2 | 0 to 1
          logs good 9                   | 3 | no trial "9"
          logs failed best              | 3 | no trial "best"
          logs cut -f                   | 3 | no trial
          show god                      | 3 | "good"? 'katib4j list' shows
          stop ../good                  | 3 | no experiment
          delete absent                 | 3 | no experiment
          delete absent --yes           | 3 | no experiment
          """)
  void aMistakeGetsOneMessageAndItsCode(String words, int status, String message) {
    run(words.split(" ")).refused(status, message);
  }

  @Test
  void showHasTheSpecOrOneTrial() throws IOException {
    assertThat(run("show", "good").data()).containsPattern("Spec:\\s+parameter c +\\[");
    assertThat(run("show", "good", "2").data())
        .containsPattern("Trial 2, t2: SUCCEEDED(?s).*metric loss +0.5");
    assertThat(run("show", "good", "best", "--json").json())
        .isEqualTo(run("show", "good", "--json").json().at("/trials/0"));
  }

  @Test
  void aNewerRunOfANameCannotBeMissedAndCanBeComparedAndDeleted() {
    TuneSpec.Builder spec =
        TuneSpec.builder("good").parameter("x", Search.uniform(0, 1)).minimize("loss").maxTrials(3);
    try (KatibClient katib = KatibClient.inProcess(home)) {
      katib.tune(spec.build(), trial -> trial.reportMetric("loss", 0.125)).quiet().await();
    }

    assertThat(run("show", "good").out).startsWith("There is a NEWER run of good: good-2");
    assertThat(run("logs", "good", "1").err).contains("NEWER", "good-2");
    assertThat(run("show", "good-2").out).doesNotContain("NEWER");
    assertThat(run("compare", "good", "good-2").data())
        .containsPattern("parameter x +- +0 to 1")
        .containsPattern("best loss +0.25 +0.125")
        .doesNotContain("maxTrials", "minimize");
    assertThat(run("delete", "good", "good-2", "--yes").data())
        .isEqualTo("Deleted good.\nDeleted good-2.\n");
  }

  @Test
  void aProjectsFolderIsNotTakenForAnEmptyHome(@TempDir Path project) throws IOException {
    Path meant = Files.createDirectory(project.resolve(".katib4j"));

    run("list", "--home", project.toString()).refused(2, "Did you mean --home " + meant + "?");
  }

  @Test
  void anAtSignNamesNoFileOfArguments() throws IOException {
    Path file = Files.writeString(home.resolve("words"), "good --yes");

    run("delete", "@" + file).refused(3, "@");
    assertThat(folder("good")).exists();
  }

  @Test
  void helpNamesEveryCommand() {
    String help = run("--help").data();
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Parser.run(
        new Terminal(in, new PrintStream(out, true, UTF_8), System.err, patience),
        Cli.INSIDES,
        "help");
    assertThat(out.toString(UTF_8)).isEqualTo(help);
    for (String command :
        "tune list show best schema compare watch logs report stop resume delete check"
            .split(" ", -1)) {
      assertThat(help).contains("\n  " + command + " ");
      assertThat(run(command, "-h").data()).contains("Usage: katib4j " + command, "--context");
    }
  }

  @Test
  void logsAreChosenByTrialAndRank() throws IOException {
    assertThat(run("logs", "good").data()).isEqualTo("é 3\nend");
    assertThat(run("logs", "good", "2").data()).startsWith("é 2");
    assertThat(run("logs", "good", "t2", "-f").data()).isEqualTo("é 2\nend\n");
    assertThat(run("logs", "good", "best", "--json").json().get("log").asText()).startsWith("é 1");
    assertThat(run("logs", "good", "1", "--rank", "1").data()).isEqualTo("other\nend");
    assertThat(run("logs", "good", "1", "--rank", "1", "-f", "--json").data().lines())
        .containsExactly(
            "{\"trial\":\"t1\",\"rank\":1,\"line\":\"other\"}",
            "{\"trial\":\"t1\",\"rank\":1,\"line\":\"end\"}");
  }

  @Test
  void aReportHasTheFormatOfItsFileOrFlag() throws IOException {
    try (KatibClient katib = KatibClient.local(home)) {
      ExperimentResult result = katib.get("good").result();
      assertThat(report("r.HTM")).isEqualTo(result.toHtml());
      assertThat(report("r.csv")).isEqualTo(result.toCsv());
      assertThat(report("r.json")).isEqualTo(result.toJson() + "\n");
      assertThat(report("r.csv", "--format", "history"))
          .isEqualTo(result.toHistoryCsv())
          .contains("0.25");
      assertThat(run("report", "good", "-", "--format", "csv").data()).isEqualTo(result.toCsv());
      assertThat(run("report", "good", "--json").data()).isEqualTo(result.toJson() + "\n");
    }
  }

  @ParameterizedTest
  @CsvSource({"'', false", "n, false", "' ', false", "yes no, false", "y, true", "' YES ', true"})
  void onlyAYesDeletes(String answer, boolean deleted) {
    type(answer);
    Outcome outcome = run("delete", "good");

    assertThat(outcome.err).contains("Delete good (SUCCEEDED, trials: 3) in " + home);
    assertThat(outcome.status).isEqualTo(deleted ? 0 : 1);
    assertThat(Files.exists(folder("good"))).isNotEqualTo(deleted);
  }

  @Test
  void aSilentPipeIsNoAnswerAndYesNeedsNone() throws IOException {
    try (PipedOutputStream silent = new PipedOutputStream()) {
      in = new PipedInputStream(silent);
      patience = Duration.ZERO;
      assertThat(run("delete", "good").err).contains("nothing was deleted. --yes");
      assertThat(folder("good")).exists();
      assertThat(run("delete", "good", "-y", "--json").json().get("deleted").asBoolean()).isTrue();
      assertThat(folder("good")).doesNotExist();
    }
  }

  @Test
  void checkGoesThroughEveryFileAndExitsByTheWorst() throws IOException {
    String faulty = Files.readString(Path.of(MANIFEST)).replace("maximize", "most");
    assertThat(run("check", MANIFEST).data()).isEqualTo(MANIFEST + ": no problems\n");
    type(faulty);
    Outcome text = run("check", "-", MANIFEST);
    assertThat(text.status).isEqualTo(1);
    assertThat(text.out).containsPattern("^-:\\d+: error: spec.objective.type");

    type(faulty);
    Outcome all = run("check", "absent", "-", MANIFEST, "--json");
    JsonNode json = Json.MAPPER.readTree(all.out);
    assertThat(all.status).isEqualTo(2);
    assertThat(json.at("/0/error").asText()).contains("absent");
    assertThat(json.at("/1/problems/0/severity").asText()).isEqualTo("error");
    assertThat(json.at("/2/problems").toString()).isEqualTo("[]");
  }

  @Test
  void outputThatIsLostIsAFailure() {
    PrintStream closed = new PrintStream(new ByteArrayOutputStream(), true, UTF_8);
    closed.close();
    Terminal terminal = new Terminal(in, closed, closed, patience);

    assertThat(Parser.run(terminal, Cli.INSIDES, "list", "--home", home.toString())).isEqualTo(1);
  }

  @Test
  void watchAndResumeLeaveTheOrdinaryReport() throws IOException {
    for (String command : List.of("watch", "resume")) {
      Path page = home.resolve(command + ".html");
      run(command, "good", "--report", page.toString()).data();
      assertThat(page).content(UTF_8).isEqualTo(report("ordinary.html"));
    }
  }

  @Test
  void aReportThatCannotBeWrittenStartsNothing() {
    String page = home.resolve("none/r.html").toString();
    run(
            "tune",
            "new",
            "-p",
            "x=uniform(0,1)",
            "--minimize",
            "loss",
            "--max-trials",
            "1",
            "--report",
            page,
            "--",
            "echo",
            "${trial.arguments}")
        .refused(1, "Cannot write the live report");
    run("resume", "good", "--max-trials", "9", "--report", "r.csv").refused(2, ".html");

    assertThat(run("list").data()).contains("3/3").doesNotContain("new");
  }

  @Test
  void anotherExperimentsLiveReportIsLeftAlone() throws IOException {
    Path page = Files.writeString(home.resolve("r.html"), "Theirs.");
    Path pulse =
        Files.writeString(
            home.resolve("r.html.live.css"), "#pulse { --pulse: 1 1; } /* other */\n");
    Files.setLastModifiedTime(pulse, FileTime.from(Instant.now().plusSeconds(600)));

    run("watch", "good", "--report", page.toString()).refused(1, "another experiment");
    run("resume", "good", "--max-trials", "9", "--report", page.toString())
        .refused(1, "another experiment");
    assertThat(page).hasContent("Theirs.");
    assertThat(run("list").data()).contains("3/3");
  }

  private String report(String name, String... flags) throws IOException {
    String file = home.resolve(name).toString();
    Stream<String> words = Stream.concat(Stream.of("report", "good", file), Stream.of(flags));
    assertThat(run(words.toArray(String[]::new)).data()).isEqualTo(file + "\n");
    return Files.readString(Path.of(file));
  }

  private void type(String text) {
    in = new ByteArrayInputStream(text.getBytes(UTF_8));
  }

  private Outcome run(String... words) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    int status =
        Parser.run(
            new Terminal(
                in, new PrintStream(out, true, UTF_8), new PrintStream(err, true, UTF_8), patience),
            Cli.INSIDES,
            Stream.concat(Stream.of("--home", home.toString()), Stream.of(words))
                .toArray(String[]::new));
    return new Outcome(status, out.toString(UTF_8), err.toString(UTF_8));
  }

  private Path folder(String name) {
    return home.resolve("experiments").resolve(name);
  }

  private void store(String name, ExperimentState state, double... losses) throws IOException {
    Study study =
        TuneSpec.builder(name)
            .parameter("c", Search.choice(CHOICE, "b", "c"))
            .minimize("loss")
            .maxTrials(3)
            .parallelTrials(1)
            .workers(2)
            .build()
            .study;
    Json.MAPPER.writeValue(
        Files.createDirectories(folder(name)).resolve("experiment.json").toFile(),
        StoredExperiment.of(study, state, ""));
    for (int i = 0; i < losses.length; i++) {
      TrialRecord trial = Studies.done(i + 1, Map.of("c", CHOICE), losses[i]);
      Path own = Files.createDirectories(folder(name).resolve("trials/" + trial.number()));
      Json.MAPPER.writeValue(own.resolve("trial.json").toFile(), StoredTrial.of(trial));
      Files.writeString(
          own.resolve("metrics.json"),
          "[[\"2026-01-01T00:00:00Z\", \"loss\", \"" + losses[i] + "\"]]");
      Files.writeString(own.resolve("log.txt"), "é " + trial.number() + "\nend");
      Files.writeString(own.resolve("log-1.txt"), "other\nend");
    }
  }

  private record Outcome(int status, String out, String err) {
    String data() {
      assertThat(status).as(err).isZero();
      return out;
    }

    JsonNode json() throws IOException {
      return Json.MAPPER.readTree(data());
    }

    void refused(int code, String message) {
      assertThat(err).startsWith("katib4j: ").contains(message).doesNotContain("\tat ");
      assertThat(status).isEqualTo(code);
      assertThat(out).isEmpty();
    }
  }
}
