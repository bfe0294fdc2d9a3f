package io.katib4j.tune.internal.imports;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads what {@code toCsv()} has written in any release. */
final class CsvExport {
  private CsvExport() {}

  static Export read(Sheet sheet, @Nullable Study hint) throws Unreadable {
    Map<String, Integer> metrics = sheet.columns("metric.");
    Map<String, Integer> parameters = sheet.columns("parameter.");
    Map<String, Integer> atObjective = sheet.columns("at_objective.");
    Map<String, Integer> marks = sheet.columns("mark.");
    if (metrics.isEmpty() || parameters.isEmpty()) {
      throw new Unreadable(
          "it needs columns named metric.NAME and parameter.NAME, or Optuna's value and"
              + " params_NAME. Restore its header");
    }
    JsonNode head = head(sheet);
    Study own = head.has("spec") ? Rebuild.stored(head) : null;
    String first = metrics.keySet().iterator().next();
    require("metric.", head.path("objective").asText(first), metrics);
    for (String name : own == null ? List.<String>of() : own.goal().judged()) {
      require("metric.", name, metrics);
      if (own != null && own.goal().additional().contains(name)) {
        require("at_objective.", name, atObjective);
      }
    }
    for (JsonNode name : head.path("marks")) {
      require("mark.", name.asText(), marks);
    }
    List<Export.Row> rows = new ArrayList<>();
    for (Sheet.Line line : sheet.lines) {
      Map<String, String> texts =
          Cells.parameters(sheet, line, parameters, own != null ? own : hint);
      if (head.has("sparse")) {
        // Here an empty cell is no value, whatever the choices are.
        parameters.forEach(
            (name, column) -> {
              if (sheet.text(line, column).isEmpty()) {
                texts.remove(name);
              }
            });
      }
      rows.add(
          new Export.Row(
              line.place(),
              sheet.trial(line),
              sheet.text(line, "name").strip(),
              Export.state(line.place(), sheet.text(line, "state").strip()),
              sheet.text(line, "message").strip().replace("\r\n", "\n"),
              texts,
              sheet.numbers(line, metrics),
              sheet.numbers(line, atObjective),
              sheet.numbers(line, marks),
              Export.started(line.place(), sheet.text(line, "started").strip()),
              requireNonNullElse(sheet.number(line, "seconds", sheet.text(line, "seconds")), 0.0)));
    }
    return new Export(head, List.of(first), rows, false);
  }

  /** Puts together what rows in any order say of the experiment. */
  private static JsonNode head(Sheet sheet) throws Unreadable {
    ObjectNode head = Json.object();
    SortedMap<Integer, JsonNode> earlier = new TreeMap<>();
    for (Sheet.Line line : sheet.lines) {
      String about = sheet.text(line, "experiment");
      if (about.stripLeading().startsWith("{")) {
        head = (ObjectNode) JsonExport.parse("the experiment on " + line.place(), about);
      }
      String part = sheet.text(line, "earlier");
      if (part.stripLeading().startsWith("[")) {
        earlier.put(sheet.trial(line), JsonExport.parse("\"earlier\" on " + line.place(), part));
      }
    }
    for (JsonNode part : earlier.values()) {
      head.withArrayProperty("earlier").addAll((ArrayNode) part);
    }
    return head;
  }

  private static void require(String prefix, String name, Map<String, Integer> columns)
      throws Unreadable {
    if (!columns.containsKey(name)) {
      throw new Unreadable(
          "it has no column "
              + Names.quote(prefix + name)
              + ". Restore its header, where case counts");
    }
  }
}
