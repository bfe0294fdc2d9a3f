package io.katib4j.tune.internal.stored;

import static io.katib4j.tune.internal.engine.Studies.study;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Prior;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StoredTypesTest {
  private static final String SPEC =
      """
      {"name":"s","dimensions":[{"name":"x","kind":"INT","min":1.0,"max":9.0,"step":2.0,"log":true,\
      "choices":[]}],"constants":{"k":"größe"},"goal":{"metric":"loss","maximize":true,"target":0.5,\
      "additional":["a"],"strategies":{"a":"MIN"}},"algorithm":{"name":"tpe","settings":{"gamma":"0.2"}},\
      "budget":{"maxTrials":9,"parallelTrials":2,"maxFailedTrials":3},"limits":{"retries":1,\
      "trialTimeoutMillis":4,"timeBudgetMillis":5},"stopping":{"rule":"MEDIAN","firstStep":6,"number":7},\
      "queued":[{"x":"3"}],"resources":{"cpu":1.5,"memoryBytes":8,"env":{"E":"e"},"jvmOptions":["-ea"]}}\
      """;
  private static final String TRIAL =
      """
      {"number":2,"name":"t","state":"EARLY_STOPPED","message":"m","parameters":{"x":"3"},\
      "metrics":{"loss":{"min":1.0,"max":3.0,"latest":2.0}},"startedMillis":4,"finishedMillis":5,\
      "rungs":{"6":0.5}}\
      """;
  private static final Set<String> OPTIONAL =
      Set.of(
          "step",
          "target",
          "maxFailedTrials",
          "trialTimeoutMillis",
          "timeBudgetMillis",
          "stopping",
          "cpu",
          "memoryBytes");

  @Test
  void everyLaterFieldKeepsItsName() throws IOException {
    String spec =
        """
        {"name":"s","dimensions":[{"name":"workers","kind":"CATEGORICAL","min":0.0,"max":0.0,"log":false,\
        "choices":["1"]},{"name":"x","kind":"DOUBLE","min":1.0,"max":9.0,"log":false,"choices":[],\
        "when":{"workers":["1"]}}],"constants":{"step":"1"},"goal":{"metric":"loss","maximize":true,\
        "additional":["a"],"strategies":{},"further":[{"metric":"a","maximize":false}],\
        "constraints":[{"metric":"a","atMost":true,"bound":2.0}]},"algorithm":{"name":"auto","settings":{}},\
        "budget":{"maxTrials":9,"parallelTrials":2},"limits":{"retries":0},"queued":[],\
        "resources":{"env":{},"jvmOptions":[],"workers":2,"reuseJvms":true},\
        "priors":[{"parameters":{"x":"2.0"},"values":{"loss":0.5},"partial":true,"same":false},\
        {"parameters":{},"values":{},"partial":false,"same":true,"task":2}],\
        "protocol":{"repeats":3,"baseline":{"x":"1.0"},"rules":["x > 1"],"patience":4,"startedFrom":["r"],\
        "metricPatterns":["(a) (b)"],"guesses":{"x":"2.5"},"cost":"a"},\
        "command":{"words":["w"],"directory":"d","digests":{"w":"0"},\
        "files":{"f":"p"}}}\
        """;

    assertThat(StoredSpec.toJson(StoredSpec.fromJson(spec))).isEqualTo(spec);
    assertThat(StoredSpec.fromJson(spec).priors()).extracting(Prior::task).containsExactly(0, 2);
    Map.of(
            "\"2.5\"",
            "\"25\"",
            "\"guesses\":{\"x",
            "\"guesses\":{\"y",
            "\"cost\":\"a",
            "\"cost\":\"b")
        .forEach(
            (text, damaged) ->
                assertThatThrownBy(() -> StoredSpec.fromJson(spec.replace(text, damaged)))
                    .hasMessageContaining("impossible"));
  }

  @Test
  void formatOneIsReadWhole() throws IOException {
    Study study = StoredSpec.fromJson(SPEC);
    assertThat(study.budget()).isEqualTo(new Budget(9, 2, 3, 5L));
    assertThat(StoredSpec.toJson(study)).isEqualTo(SPEC);
    assertThat(Json.MAPPER.writeValueAsString(StoredTrial.of(StoredTrial.fromJson(TRIAL, study))))
        .isEqualTo(TRIAL.replace(",\"rungs\":{\"6\":0.5}", ""));
    assertThat(StoredSpec.fromJson(SPEC.replace("\"queued\"", "\"later\":1,\"queued\"")))
        .isEqualTo(study);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "/dimensions/0",
        "/goal",
        "/algorithm",
        "/budget",
        "/limits",
        "/stopping",
        "/resources"
      })
  void aSpecMayLackOnlyWhatIsOptional(String path) throws IOException {
    for (Map.Entry<String, JsonNode> field : Json.MAPPER.readTree(SPEC).at(path).properties()) {
      JsonNode spec = Json.MAPPER.readTree(SPEC);
      ((ObjectNode) spec.at(path)).remove(field.getKey());
      if (OPTIONAL.contains(field.getKey())) {
        assertThat(StoredSpec.toJson(StoredSpec.fromJson(spec.toString())))
            .isEqualTo(spec.toString());
      } else {
        assertThatThrownBy(() -> StoredSpec.fromJson(spec.toString()))
            .isInstanceOf(IOException.class)
            .hasMessageContaining(field.getKey());
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"maximize,maximise", "MEDIAN,NEWER", "\"-ea\",null", "\"0.2\",null", "}},}"})
  void aDamagedSpecIsRefused(String text, String damaged) {
    assertThatThrownBy(() -> StoredSpec.fromJson(SPEC.replace(text, damaged)))
        .isInstanceOf(IOException.class);
  }

  @ParameterizedTest
  @ValueSource(strings = {"number", "state", "metrics", "min", "x", "finishedMillis"})
  void aTrialThatLacksSomethingIsRefused(String field) throws IOException {
    Study study = StoredSpec.fromJson(SPEC);
    assertThatThrownBy(
            () -> StoredTrial.fromJson(TRIAL.replace('"' + field + '"', "\"other\""), study))
        .isInstanceOf(IOException.class)
        .hasMessageContaining(field);
  }

  @Test
  void anEarlierFormatsStepOfAStopIsTakenFromItsMessage() throws IOException {
    String stopped = TRIAL.replace("\"m\"", "\"Stopped early at step 6.\"");

    assertThat(StoredTrial.fromJson(stopped, StoredSpec.fromJson(SPEC)).stoppedAt()).isEqualTo(6);
  }

  @Test
  void aNewerFormatIsRefusedWhateverItsShape() {
    assertThatThrownBy(() -> StoredExperiment.fromJson("it", "{\"format\":5,\"spec\":[null]}"))
        .isInstanceOf(KatibException.class)
        .hasMessageContainingAll("format version 5", "Upgrade Katib4j");
  }
}
