package io.katib4j.tune.internal.imports;

import com.google.common.base.Splitter;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.engine.MetricSummary;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads Optuna's {@code trials_dataframe()}, so that the verdict names Optuna's best. */
final class OptunaTable {
  /** The metric for the largest of a trial's constraint values. Above 0, it is infeasible. */
  static final String CONSTRAINTS = "system_attrs_constraints";

  private static final Pattern VALUE = Pattern.compile("(?is)(?:values?_|value$)(.*)");
  private static final Pattern DURATION =
      Pattern.compile("(\\d+) days (\\d+):(\\d+):(\\d+(\\.\\d+)?)");

  /** What Python prints around the numbers of a list, a tuple or an array. */
  private static final Pattern WRAPPING =
      Pattern.compile("(np\\.\\w+|array)\\(|dtype=\\w+|[\\[\\](),\\s]");

  private final Sheet sheet;
  private final @Nullable Study hint;
  private final Map<String, Integer> parameters;
  private final Map<String, Integer> constraints;
  private final Map<String, Integer> objectives = new LinkedHashMap<>();
  private final Map<String, Integer> attributes = new LinkedHashMap<>();

  private OptunaTable(Sheet sheet, @Nullable Study hint) throws Unreadable {
    this.sheet = sheet;
    this.hint = hint;
    this.parameters = sheet.columns("params_");
    this.constraints = sheet.columns(CONSTRAINTS);
    for (int i = 0; i < sheet.header.size(); i++) {
      Matcher parts = VALUE.matcher(sheet.header.get(i));
      if (parts.matches()) {
        objectives.put(objective(parts.group(), parts.group(1), hint), i);
      }
    }
    if (objectives.isEmpty()) {
      throw new Unreadable("it has no column named value or values_NAME. Restore its header");
    }
    sheet
        .columns("user_attrs_")
        .forEach(
            (name, i) ->
                attributes.put(objectives.containsKey(name) ? "user_attrs_" + name : name, i));
  }

  static boolean isOne(Sheet sheet) {
    return !sheet.columns("params_").isEmpty() && sheet.columns("parameter.").isEmpty();
  }

  static Export read(Sheet sheet, @Nullable Study hint) throws Unreadable {
    OptunaTable table = new OptunaTable(sheet, hint);
    List<Export.Row> rows = new ArrayList<>();
    for (Sheet.Line line : sheet.lines) {
      rows.add(table.row(line));
    }
    return new Export(Json.object(), List.copyOf(table.objectives.keySet()), rows, true);
  }

  /**
   * A stopped trial of ours wins where no whole one can, but then Optuna has no best. So the pruned
   * trials' values move to their messages.
   */
  static List<TrialRecord> withoutPrunedWinner(Study study, List<TrialRecord> trials) {
    TrialRecord best = Rebuild.best(study, trials);
    if (best == null || best.state() == TrialState.SUCCEEDED) {
      return trials;
    }
    return trials.stream()
        .map(
            trial ->
                !trial.isScored()
                    ? trial
                    : new TrialRecord(
                        trial.number(),
                        trial.name(),
                        trial.state(),
                        "It was pruned at the value " + trial.objective(study.goal()) + ".",
                        trial.parameters(),
                        Map.of(TrialMarks.STEP, MetricSummary.of(TrialMarks.NO_STEP)),
                        trial.startedMillis(),
                        trial.finishedMillis()))
        .toList();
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

  private Export.Row row(Sheet.Line line) throws Unreadable {
    TrialState state = Export.state(line.place(), sheet.text(line, "state").strip());
    Map<String, Double> metrics = sheet.numbers(line, objectives);
    metrics.values().removeIf(value -> value.isNaN());
    boolean infinite = metrics.values().stream().anyMatch(value -> value.isInfinite());
    // Optuna ranks infinite values. One that can win nothing is a failure here, and another is as
    // large as can be.
    if (infinite && metrics.entrySet().stream().allMatch(this::isWorst)) {
      state = state == TrialState.SUCCEEDED ? TrialState.FAILED : state;
      metrics.clear();
    }
    metrics.replaceAll((name, value) -> finite(value));
    Map<String, Double> marks = new HashMap<>();
    if (state == TrialState.EARLY_STOPPED && !metrics.isEmpty()) {
      // As with a score, the value is not the one that it would have ended with.
      marks.put(
          TrialMarks.SCORE.substring(TrialMarks.PREFIX.length()),
          metrics.values().iterator().next());
    }
    for (Map.Entry<String, Integer> column : attributes.entrySet()) {
      String cell = sheet.text(line, column.getValue());
      // Most attributes are notes, and need not be numbers.
      Double value =
          sheet.isNumber(cell) || (hint != null && hint.goal().judged().contains(column.getKey()))
              ? sheet.number(line, sheet.header.get(column.getValue()), cell)
              : null;
      if (value != null && !value.isNaN()) {
        metrics.put(column.getKey(), finite(value));
      }
    }
    if (!constraints.isEmpty()) {
      metrics.put(CONSTRAINTS, violation(line));
    }
    int number = sheet.trial(line);
    return new Export.Row(
        line.place(),
        number + 1,
        "optuna-" + number,
        state,
        infinite ? "Its value was not finite." : "",
        Cells.parameters(sheet, line, parameters, hint),
        metrics,
        Map.of(),
        marks,
        // Optuna's times have no zone, so only its durations are kept.
        0,
        seconds(sheet.text(line, "duration").strip()));
  }

  private boolean isWorst(Map.Entry<String, Double> value) {
    return value.getValue().isInfinite()
        && (hint == null
            || hint.goal().aims().stream()
                .noneMatch(
                    aim -> aim.metric().equals(value.getKey()) && aim.loss(value.getValue()) < 0));
  }

  /** Reads a list in one column, or a column for each constraint. With no value, all are met. */
  private double violation(Sheet.Line line) throws Unreadable {
    List<Double> values = new ArrayList<>();
    for (Map.Entry<String, Integer> column : constraints.entrySet()) {
      String cell = sheet.text(line, column.getValue());
      for (String word :
          column.getKey().isEmpty() ? Splitter.on(WRAPPING).split(cell) : List.of(cell)) {
        Double value =
            Cells.isNumber(word) && column.getKey().isEmpty()
                ? Double.valueOf(word)
                : sheet.number(
                    line,
                    CONSTRAINTS + column.getKey(),
                    word.replaceFirst("(?i)^true$", "1").replaceFirst("(?i)^false$", "0"));
        if (value != null) {
          values.add(value.isNaN() ? Double.MAX_VALUE : finite(value));
        }
      }
    }
    return values.stream().max(Double::compare).orElse(0.0);
  }

  private static double finite(double value) {
    return Math.max(-Double.MAX_VALUE, Math.min(Double.MAX_VALUE, value));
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
}
