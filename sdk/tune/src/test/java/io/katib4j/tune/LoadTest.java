package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.KatibException;
import io.katib4j.tune.internal.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class LoadTest {
  private static final TuneSpec SPEC =
      TuneSpec.builder("churn")
          .parameter("lr", Search.logUniform(1e-4, 1))
          .parameter("bias", Search.choice(true, false))
          .parameter("kind", Search.choice("=größe, \"x\"", "007"))
          .parameter("depth", Search.integer(1, 9).when("kind", "007"))
          .maximize("acc")
          .requireAtMost("size", 0.5)
          .baseline(Map.of("lr", 0, "bias", true, "kind", "007", "depth", Integer.MAX_VALUE))
          .env("TOKEN", "hunter2")
          .repeats(3)
          .maxTrials(24)
          .build();
  private static final ExperimentResult RESULT = search();

  @TempDir Path folder;

  private static ExperimentResult search() {
    Optimizer optimizer =
        Optimizer.create(SPEC.toBuilder().algorithm(Algorithm.random().seed(7)).build());
    Random random = new Random(1);
    for (var next = optimizer.tryAsk(); next.isPresent(); next = optimizer.tryAsk()) {
      double lr = next.get().getDouble("lr");
      if (next.get().number() == 4) {
        optimizer.fail(next.get(), "two\nlines");
      } else {
        optimizer.tell(
            next.get(), Map.of("acc", lr + random.nextDouble() / 9, "size", lr, "extra", 2.5));
      }
    }
    return optimizer.result();
  }

  private ExperimentResult load(String text) throws IOException {
    return ExperimentResult.load(Files.writeString(folder.resolve("saved"), text));
  }

  private static void assertSame(ExperimentResult read) {
    assertThat(read.trials())
        .extracting(TrialResult::parameters)
        .isEqualTo(RESULT.trials().stream().map(TrialResult::parameters).toList());
    assertThat(read.ranking().toString()).isEqualTo(RESULT.ranking().toString());
    assertThat(read.toCsv()).isEqualTo(RESULT.toCsv());
  }

  @Test
  void bothExportsGiveTheSameResultAndSpec() throws IOException {
    for (String text : List.of(RESULT.toJson(), RESULT.toCsv())) {
      ExperimentResult read = load(text);

      assertSame(read);
      assertThat(text).doesNotContain("hunter2");
      assertThat(read.spec().seed()).hasValue(7);
      assertThat(read.spec().toString()).containsPattern("parameter lr +0.0001 to 1, log");
      assertThat(read.toHtml()).contains("holds no curves");
      assertThatThrownBy(() -> read.best().log()).hasMessageContaining("holds no logs");
    }
  }

  static Stream<UnaryOperator<String>> spreadsheets() {
    return Stream.of(
        csv -> "\uFEFF" + csv,
        csv -> "Yesterday's run\r\n\r\n" + csv + ",,,\r\n",
        csv -> csv.replace("\r\n", "\n").replace(",\"true\",", ",TRUE,").replace(",007,", ",7,"),
        csv -> outsideQuotes(outsideQuotes(csv, ',', ';'), '.', ','),
        csv -> outsideQuotes(csv, ',', '\t'));
  }

  private static String outsideQuotes(String csv, char from, char to) {
    String[] parts = csv.split("\"", -1);
    Arrays.setAll(parts, i -> i % 2 == 0 ? parts[i].replace(from, to) : parts[i]);
    return String.join("\"", parts);
  }

  @ParameterizedTest
  @MethodSource("spreadsheets")
  void aFileThatASpreadsheetSavedAgainIsTheSame(UnaryOperator<String> save) throws IOException {
    assertSame(load(save.apply(RESULT.toCsv())));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          1,SUCCEEDED,12%,3         # line 2 has "12%" under "metric.acc"
          1,SUCCEEDED,"1,234",3     # thousands or decimals
          1,SUCCEEDED,,3            # line 2 has succeeded with no value
          1,SUCCEEDED,0.5,5%        # "5%" for the parameter "x"
          1,DONE,0.5,3              # line 2 has the state "DONE"
          Total,,0.5,3              # line 2 has "Total"
          1,SUCCEEDED,0,5,3         # more cells than the header
          1,SUCCEEDED,0.5           # cut short
          1,SUCCEEDED,"0.5,3        # line 2 has a quote
          """)
  void whatIsUnclearIsRefusedWithItsLine(String row, String message) {
    assertThatThrownBy(() -> load("number,state,metric.acc,parameter.x\n" + row))
        .isInstanceOf(KatibException.class)
        .hasMessageContainingAll("Cannot load", message);
  }

  @Test
  void aFileWithNoDirectionIsNotRankedByAGuess() throws IOException {
    ExperimentResult read =
        load("number,state,metric.acc,parameter.lr\n1,SUCCEEDED,0.5,0.1\n2,SUCCEEDED,0.7,0.2\n");

    assertThat(read.trials()).extracting(TrialResult::objective).containsExactly(0.5, 0.7);
    assertThat(read.toString()).contains("not ranked").doesNotContain("Best");
    assertThatThrownBy(read::best).hasMessageContaining("load(file, spec)");
    assertThat(ExperimentResult.load(folder.resolve("saved"), SPEC).best().number()).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"format-1", "format-2", "format-3"})
  void theJsonOfEarlierReleasesLoads(String format) throws IOException {
    Path file = Path.of("../../compat-tests/baselines", format, "result.json");
    JsonNode recorded = Json.MAPPER.readTree(file.toFile());
    JsonNode again = Json.MAPPER.readTree(ExperimentResult.load(file).toJson());

    assertThat(again.get("best")).isEqualTo(recorded.get("best"));
    assertThat(ExperimentResult.load(file).paretoFront())
        .extracting(TrialResult::number)
        .containsAll(recorded.path("paretoFront").valueStream().map(JsonNode::asInt).toList());
    for (String field : List.of("state", "metrics", "message", "started")) {
      assertThat(again.get("trials").findValues(field))
          .isEqualTo(recorded.get("trials").findValues(field));
    }
  }

  @Test
  void optunasWinnerIsWholeAndFeasibleAndRunsFirstWithItsNone() throws IOException {
    TuneSpec spec =
        TuneSpec.builder("forest")
            .parameter("depth", Search.choice("None", 4, 12, 20, 30))
            .minimize("loss")
            .build();
    String losers =
        """
        number,value,params_depth,user_attrs_loss,system_attrs_constraints,state
        0,0.1,4.0,0,[-1.0],PRUNED
        1,0.2,12.0,0,"[-1.0, 0.5]",COMPLETE
        """;
    Path file = folder.resolve("optuna.csv");

    assertThat(ExperimentResult.load(Files.writeString(file, losers), spec).ranking()).isEmpty();
    Files.writeString(file, losers + "2,0.4,20.0,1,[0.0],COMPLETE\n3,0.3, ,9,[0.0],COMPLETE\n");
    assertThat(ExperimentResult.load(file, spec).best().objective()).isEqualTo(0.3);
    assertThat(Optimizer.create(spec.toBuilder().startFrom(file).build()).ask().parameters())
        .isEqualTo(Map.of("depth", "None"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"metric.size", "at_objective.size", "mark.step"})
  void aTableThatLostAColumnOfTheVerdictIsRefused(String column) {
    assertThatThrownBy(() -> load(RESULT.toCsv().replace('"' + column + '"', "other")))
        .hasMessageContaining("no column \"" + column);
  }

  @Test
  void anExportWithNoMarksKeepsStoppedTrialsBehindWhereItHadThem() throws IOException {
    String json =
        """
        {"objective": "loss", "direction": "minimize", "best": 1,
         "ranking": [{"mean": 1}, {"mean": 3}, {"mean": 2}], "trials": [
          {"number": 1, "state": "SUCCEEDED", "metrics": {"loss": 1}, "parameters": {"x": 1}},
          {"number": 2, "state": "EARLY_STOPPED", "metrics": {"loss": 2}, "parameters": {"x": 2}},
          {"number": 3, "state": "SUCCEEDED", "metrics": {"loss": 3}, "parameters": {"x": 3}}]}
        """;
    assertThat(load(json).ranking()).extracting(Estimate::mean).containsExactly(1.0, 3.0, 2.0);
    assertThat(
            load(json.replace("\"best\": 1", "\"best\": 3")
                    .replace("ranking", "other")
                    .replace("\"loss\": 1", "\"loss\": 4"))
                .best()
                .number())
        .isEqualTo(3);
  }

  @Test
  void aSecondSearchStartsFromTheWinnerAndNamesItsSource() throws IOException {
    Path file = Files.writeString(folder.resolve("a.csv"), RESULT.toCsv());
    Optimizer second = Optimizer.create(RESULT.spec().toBuilder().startFrom(file).build());
    second.tell(second.ask(), Map.of("acc", 0, "size", 0));

    assertThat(second.ask().parameters()).isEqualTo(RESULT.best().parameters());
    assertThat(second.result().spec().startedFrom()).containsExactly("churn");
    assertThat(Json.MAPPER.readTree(second.result().toJson()).at("/startedFrom/0").asText())
        .isEqualTo("churn");
    assertThatThrownBy(() -> SPEC.toBuilder().startFrom(folder.resolve("absent.csv")).build())
        .hasMessageContaining("absent.csv");
  }

  @Test
  void theSpecOfAResultRepeatsItsSearch() {
    Optimizer first =
        Optimizer.create(
            TuneSpec.builder("a").parameter("x", Search.uniform(0, 1)).minimize("loss").build());
    Proposal drawn = first.ask();
    Proposal again = Optimizer.create(first.result().spec()).ask();

    assertThat(again.parameters()).isEqualTo(drawn.parameters());
    assertThat(again.seed()).isEqualTo(drawn.seed());
  }
}
