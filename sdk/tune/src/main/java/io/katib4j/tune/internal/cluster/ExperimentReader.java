package io.katib4j.tune.internal.cluster;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.KatibException;
import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.tune.MetricStrategy;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Reads a Katib Experiment back as a study, whoever made it. */
final class ExperimentReader {
  private final Study study;
  private final Map<String, ParameterCodec> codecs = new HashMap<>();

  ExperimentReader(JsonNode experiment) {
    String name = Kube.nameOf(experiment);
    String ours = annotation(experiment, ExperimentWriter.SPEC);
    String format = annotation(experiment, ExperimentWriter.FORMAT);
    if (!format.matches("[12]?")) {
      throw new KatibException(
          "Cannot read the experiment "
              + name
              + ": it is in format version "
              + format
              + ", which this Katib4j does not know. Upgrade Katib4j.");
    }
    try {
      study =
          (ours.isEmpty()
                  ? foreign(name, experiment.path("spec"))
                  : Json.MAPPER.readValue(ours, Study.class))
              .withName(name);
      JsonNode encodings = Json.MAPPER.readTree(annotation(experiment, ExperimentWriter.ENCODING));
      for (Dimension each : study.dimensions()) {
        if (encodings.has(each.name())) {
          codecs.put(
              each.name(),
              Encoding.valueOf(encodings.get(each.name()).asText().toUpperCase(Locale.ROOT))
                  .codec(each));
        }
      }
    } catch (JsonProcessingException | IllegalArgumentException e) {
      throw new KatibException(
          "Cannot read the experiment "
              + name
              + ": its katib4j.io annotations are damaged: "
              + e.getMessage(),
          e);
    }
  }

  static String annotation(JsonNode object, String name) {
    return object.at("/metadata/annotations").path(name).asText();
  }

  /** Returns the study, with the budget that the Experiment has now. */
  Study study(JsonNode experiment) {
    JsonNode spec = experiment.path("spec");
    return study.withBudget(
        new Budget(
            spec.path("maxTrialCount").asInt(Integer.MAX_VALUE),
            spec.path("parallelTrialCount").asInt(3),
            spec.hasNonNull("maxFailedTrialCount")
                ? spec.get("maxFailedTrialCount").asInt()
                : null));
  }

  /** Returns the budget that one of our experiments was created with. */
  Budget firstBudget() {
    return study.budget();
  }

  /** Decodes a list of parameter assignments, in the order the parameters were declared. */
  Map<String, String> parameters(JsonNode assignments) {
    Map<String, String> carried = new LinkedHashMap<>();
    assignments.forEach(
        each -> carried.put(each.path("name").asText(), each.path("value").asText()));
    Map<String, String> values = new LinkedHashMap<>();
    for (Dimension each : study.dimensions()) {
      String text = carried.remove(each.name());
      if (text != null) {
        values.put(
            each.name(), codecs.getOrDefault(each.name(), ParameterCodec.plain()).decode(text));
      }
    }
    values.putAll(carried);
    return values;
  }

  private static Study foreign(String name, JsonNode spec) {
    JsonNode objective = spec.path("objective");
    Map<String, MetricStrategy> strategies = new HashMap<>();
    for (JsonNode each : objective.path("metricStrategies")) {
      Arrays.stream(MetricStrategy.values())
          .filter(strategy -> strategy.name().equalsIgnoreCase(each.path("value").asText()))
          .forEach(strategy -> strategies.put(each.path("name").asText(), strategy));
    }
    Goal goal =
        new Goal(
            objective.path("objectiveMetricName").asText(),
            objective.path("type").asText().equals("maximize"),
            objective.hasNonNull("goal") ? objective.get("goal").asDouble() : null,
            objective.path("additionalMetricNames").valueStream().map(JsonNode::asText).toList(),
            strategies);
    return new Study(
        name,
        spec.path("parameters").valueStream().map(Dimension::fromKatib).toList(),
        Map.of(),
        goal,
        new AlgorithmSpec(spec.at("/algorithm/algorithmName").asText(), Map.of()),
        new Budget(1, 1, null),
        new Limits(0, null, null),
        null,
        List.of(),
        new Resources(null, null, Map.of(), List.of()));
  }
}
