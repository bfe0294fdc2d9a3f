package io.katib4j.tune.internal.display;

import static java.util.stream.Collectors.joining;

import io.katib4j.tune.internal.analysis.Insights;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.Leaderboard;
import io.katib4j.tune.internal.engine.RankedPoint;
import io.katib4j.tune.internal.engine.Repeats;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A result as a table of plain text. */
public final class TextTable {
  private static final int MAX_ROWS = 100;

  private TextTable() {}

  public static String render(Snapshot snapshot) {
    Goal goal = snapshot.study().goal();
    Leaderboard board = snapshot.leaderboard();
    RankedPoint first = board.first();
    TrialRecord best = first == null ? null : first.typical();
    List<TrialRecord> shown = snapshot.trials();
    if (shown.size() > MAX_ROWS) {
      Stream<TrialRecord> ranked = board.all().stream().flatMap(each -> each.trials().stream());
      shown = Stream.concat(ranked, shown.stream()).distinct().limit(MAX_ROWS).toList();
    }
    StringBuilder text = table(snapshot, shown, best);
    if (shown.size() < snapshot.trials().size()) {
      text.append("These are the best ")
          .append(MAX_ROWS)
          .append(" of ")
          .append(snapshot.trials().size())
          .append(" trials.\n");
    }
    if (best != null && !goal.further().isEmpty()) {
      text.append("On the Pareto front: trials ")
          .append(
              board.front().stream()
                  .map(trial -> Integer.toString(trial.number()))
                  .collect(joining(", ")))
          .append(".\n");
    }
    long saved = snapshot.stepsSaved();
    if (saved > 0) {
      text.append(Text.stepsSaved(saved)).append('\n');
    }
    if (snapshot.missedDecisions() > 0) {
      text.append(Judge.missedDecisions(snapshot.missedDecisions())).append('\n');
    }
    text.append(
        first == null
            ? Text.noBest(goal) + "."
            : "Best: trial "
                + first.typical().number()
                + ", "
                + Text.line(goal.metric(), 40)
                + "="
                + Verdict.estimate(board, first)
                + " with "
                + Text.parameters(first.typical()));
    if (first != null) {
      Verdict.of(snapshot, board).forEach(sentence -> text.append('\n').append(sentence));
    }
    Insights.of(snapshot).forEach(insight -> text.append("\n- ").append(insight));
    return text.toString();
  }

  /** Returns the first trials of an experiment whose direction is not known. */
  public static String unranked(Snapshot snapshot) {
    List<TrialRecord> shown = snapshot.trials().stream().limit(MAX_ROWS).toList();
    return table(snapshot, shown, null)
        + "Its "
        + snapshot.trials().size()
        + " trials are not ranked, as their file has no direction.";
  }

  private static StringBuilder table(
      Snapshot snapshot, List<TrialRecord> shown, @Nullable TrialRecord best) {
    Study study = snapshot.study();
    boolean repeated = study.protocol().repeats() > 1;
    Repeats repeats = new Repeats(study, snapshot.trials());
    List<String> header = new ArrayList<>(List.of("trial", "state"));
    if (repeated) {
      header.add("repeat");
    }
    List<Columns.Metric> metrics = Columns.metrics(snapshot);
    metrics.forEach(metric -> header.add(Text.line(metric.name(), 40) + metric.label()));
    List<String> parameters = Columns.parameters(snapshot);
    parameters.forEach(name -> header.add(Text.line(name, 40)));
    header.addAll(List.of("time", ""));
    List<List<String>> rows = new ArrayList<>(List.of(header));
    for (TrialRecord trial : shown) {
      List<String> row =
          new ArrayList<>(
              List.of(trial.number() + (trial.equals(best) ? " *" : ""), trial.state().name()));
      if (repeated) {
        row.add(Integer.toString(repeats.of(trial)));
      }
      metrics.forEach(metric -> row.add(Text.number(metric.value().applyAsDouble(trial))));
      parameters.forEach(name -> row.add(Text.value(trial.parameters().getOrDefault(name, ""))));
      row.add(Text.duration(trial.duration()));
      row.add(Text.firstLine(trial.message(), 100));
      rows.add(row);
    }
    StringBuilder text = new StringBuilder("Experiment " + study.name() + ": " + snapshot.state());
    text.append(snapshot.message().isEmpty() ? "" : ". " + Text.firstLine(snapshot.message(), 300))
        .append('\n');
    return text.append(align(rows)).append('\n');
  }

  /** Returns rows of equally many cells, as columns. */
  public static String align(List<List<String>> rows) {
    StringBuilder text = new StringBuilder();
    int[] widths = new int[rows.get(0).size()];
    rows.forEach(row -> Arrays.setAll(widths, i -> Math.max(widths[i], row.get(i).length())));
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < widths.length; i++) {
        line.append(row.get(i)).append(" ".repeat(widths[i] - row.get(i).length() + 2));
      }
      text.append(line.toString().stripTrailing()).append('\n');
    }
    return text.toString().stripTrailing();
  }
}
