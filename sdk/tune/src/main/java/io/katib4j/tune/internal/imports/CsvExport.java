package io.katib4j.tune.internal.imports;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.internal.Names;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads what {@code toCsv()} has written in any release, and Optuna's {@code trials_dataframe()}.
 */
final class CsvExport {
  private static final Pattern COLUMN =
      Pattern.compile(
          "(?is)(metric\\.|parameter\\.|at_objective\\.|params_|user_attrs_|values?_|value$)(.*)");
  private static final Pattern DURATION =
      Pattern.compile("(\\d+) days (\\d+):(\\d+):(\\d+(\\.\\d+)?)");

  private final Sheet sheet;
  private final boolean optuna;
  private final List<Column> columns = new ArrayList<>();

  private enum Kind {
    METRIC,
    AT_OBJECTIVE,
    PARAMETER,
    /** A metric where it is a number. */
    ATTRIBUTE
  }

  private record Column(int index, Kind kind, String name) {}

  private CsvExport(Sheet sheet, @Nullable Study hint) throws Unreadable {
    this.sheet = sheet;
    this.optuna = sheet.header.stream().anyMatch(name -> name.matches("(?is)params_.*"));
    for (int i = 0; i < sheet.header.size(); i++) {
      Matcher parts = COLUMN.matcher(sheet.header.get(i));
      if (parts.matches()) {
        String name = parts.group(2);
        columns.add(
            switch (parts.group(1).toLowerCase(Locale.ROOT)) {
              case "metric." -> new Column(i, Kind.METRIC, name);
              case "at_objective." -> new Column(i, Kind.AT_OBJECTIVE, name);
              case "parameter.", "params_" -> new Column(i, Kind.PARAMETER, name);
              case "user_attrs_" -> new Column(i, Kind.ATTRIBUTE, name);
              default -> new Column(i, Kind.METRIC, objective(sheet.header.get(i), name, hint));
            });
      }
    }
    if (named(Kind.METRIC).isEmpty() || named(Kind.PARAMETER).isEmpty()) {
      throw new Unreadable(
          "it needs columns named metric.NAME and parameter.NAME, or Optuna's value and"
              + " params_NAME. Restore its header");
    }
  }

  static Export read(String text, @Nullable Study hint) throws Unreadable {
    return new CsvExport(Sheet.of(text), hint).export();
  }

  /** Optuna numbers its objectives, unless they were given names. */
  private static String objective(String column, String name, @Nullable Study hint) {
    if (!name.matches("\\d{0,3}")) {
      return name;
    }
    int index = name.isEmpty() ? 0 : Integer.parseInt(name);
    return hint == null || index >= hint.goal().aims().size()
        ? column
        : hint.goal().aims().get(index).metric();
  }

  private Export export() throws Unreadable {
    JsonNode head = Json.object();
    List<Export.Row> rows = new ArrayList<>();
    for (Sheet.Line line : sheet.lines) {
      rows.add(row(line));
      String about = sheet.text(line, "experiment");
      if (about.stripLeading().startsWith("{")) {
        head = JsonExport.parse("the experiment on " + line.place(), about);
      }
    }
    List<String> metrics = named(Kind.METRIC);
    String objective = head.path("objective").asText(metrics.get(0));
    if (!metrics.contains(objective)) {
      throw new Unreadable(
          "it has no column "
              + Names.quote("metric." + objective)
              + ". Restore its header, where case counts");
    }
    return new Export(head, optuna ? metrics : metrics.subList(0, 1), rows);
  }

  private Export.Row row(Sheet.Line line) throws Unreadable {
    Double given = sheet.number(line, "number", sheet.text(line, "number"));
    if (given == null || given != Math.rint(given) || given < 0 || given >= Integer.MAX_VALUE) {
      throw new Unreadable(
          line.place() + " has no trial's number. Give it one, or remove the line");
    }
    Map<String, String> parameters = new LinkedHashMap<>();
    Map<String, Double> metrics = new LinkedHashMap<>();
    Map<String, Double> atObjective = new LinkedHashMap<>();
    for (Column column : columns) {
      String cell = sheet.text(line, column.index);
      if (column.kind == Kind.PARAMETER) {
        if (!cell.isEmpty()) {
          parameters.put(column.name, sheet.plain(line, cell));
        }
      } else if (column.kind != Kind.ATTRIBUTE
          || Sheet.NUMBER.matcher(sheet.plain(line, cell)).matches()) {
        Double value = sheet.number(line, sheet.header.get(column.index), cell);
        if (value != null) {
          (column.kind == Kind.AT_OBJECTIVE ? atObjective : metrics).put(column.name, value);
        }
      }
    }
    TrialState state = Export.state(line.place(), sheet.text(line, "state").strip());
    // Optuna takes an infinite value for a result.
    boolean diverged =
        optuna
            && state == TrialState.SUCCEEDED
            && named(Kind.METRIC).stream().anyMatch(name -> !metrics.containsKey(name))
            && line.cells().stream().anyMatch(cell -> cell.matches("(?i)-?inf"));
    return new Export.Row(
        line.place(),
        given.intValue() + (optuna ? 1 : 0),
        optuna ? "optuna-" + given.intValue() : sheet.text(line, "name").strip(),
        diverged ? TrialState.FAILED : state,
        diverged
            ? "Its value was not finite."
            : sheet.text(line, "message").strip().replace("\r\n", "\n"),
        parameters,
        metrics,
        atObjective,
        null,
        // Optuna's times have no zone, so only its durations are kept.
        optuna ? 0 : Export.started(line.place(), sheet.text(line, "started").strip()),
        optuna
            ? seconds(sheet.text(line, "duration").strip())
            : requireNonNullElse(sheet.number(line, "seconds", sheet.text(line, "seconds")), 0.0));
  }

  private static double seconds(String duration) {
    Matcher parts = DURATION.matcher(duration);
    return !parts.matches()
        ? 0
        : ((Double.parseDouble(parts.group(1)) * 24 + Double.parseDouble(parts.group(2))) * 60
                    + Double.parseDouble(parts.group(3)))
                * 60
            + Double.parseDouble(parts.group(4));
  }

  private List<String> named(Kind kind) {
    return columns.stream().filter(each -> each.kind == kind).map(Column::name).toList();
  }
}
