package io.katib4j.tune.internal.imports;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads what {@code toJson()} has written, in any release. */
final class JsonExport {
  private JsonExport() {}

  static Export read(String text) throws Unreadable {
    JsonNode root = parse("it", text);
    if (!root.path("trials").isArray() || !root.path("objective").isTextual()) {
      throw new Unreadable(
          "it has no \"objective\" and \"trials\". Give a file that save(...) wrote");
    }
    List<Export.Row> rows = new ArrayList<>();
    for (JsonNode trial : root.get("trials")) {
      String place = "entry " + (rows.size() + 1) + " of \"trials\"";
      Map<String, String> parameters = new LinkedHashMap<>();
      trial.path("parameters").forEachEntry((name, value) -> parameters.put(name, value.asText()));
      Map<String, Double> marks = numbers(place, trial.path("marks"));
      if (trial.hasNonNull("step")) {
        marks.putIfAbsent("step", trial.get("step").asDouble());
      }
      rows.add(
          new Export.Row(
              place,
              trial.path("number").asInt(),
              trial.path("name").asText(),
              Export.state(place, trial.path("state").asText()),
              trial.path("message").asText(""),
              parameters,
              numbers(place, trial.path("metrics")),
              numbers(place, trial.path("metricsAtObjective")),
              marks,
              Export.started(place, trial.path("started").asText("")),
              trial.path("seconds").asDouble()));
    }
    return new Export(root, List.of(), rows, false);
  }

  static JsonNode parse(String subject, String text) throws Unreadable {
    try {
      return Json.MAPPER
          .reader()
          .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .with(DeserializationFeature.FAIL_ON_READING_DUP_TREE_KEY)
          .readTree(text);
    } catch (JsonProcessingException e) {
      throw new Unreadable(
          subject
              + " is not JSON"
              + (e.getLocation() == null ? "" : ", at line " + e.getLocation().getLineNr())
              + " ("
              + e.getOriginalMessage()
              + "). Export it again");
    }
  }

  private static Map<String, Double> numbers(String place, JsonNode object) throws Unreadable {
    Map<String, Double> values = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> each : object.properties()) {
      if (!each.getValue().isNumber() && !each.getValue().asText().matches("NaN|-?Infinity")) {
        throw new Unreadable(
            place
                + " has "
                + each.getValue()
                + " for "
                + Names.quote(each.getKey())
                + ". Make it a number");
      }
      values.put(each.getKey(), each.getValue().asDouble());
    }
    return values;
  }
}
