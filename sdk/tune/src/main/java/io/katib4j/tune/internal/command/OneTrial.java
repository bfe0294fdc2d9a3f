package io.katib4j.tune.internal.command;

import io.katib4j.internal.Names;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.display.TextTable;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One trial in full. */
final class OneTrial {
  private OneTrial() {}

  /** Returns the trial of a number, a name or {@code best}; or by default the newest. */
  static Optional<TrialRecord> choose(Snapshot snapshot, @Nullable String wanted) {
    if (wanted == null) {
      return snapshot.trials().stream()
          .max(
              Comparator.comparing((TrialRecord each) -> each.state() == TrialState.RUNNING)
                  .thenComparingInt(TrialRecord::number));
    }
    return wanted.equals("best")
        ? Optional.ofNullable(snapshot.best())
        : snapshot.trials().stream()
            .filter(
                each -> wanted.equals(each.name()) || wanted.equals(String.valueOf(each.number())))
            .findFirst();
  }

  static int missing(Terminal terminal, String experiment, @Nullable String wanted) {
    terminal.say(
        experiment
            + " has no trial"
            + (wanted == null ? "" : " " + Names.quote(wanted))
            + ". 'katib4j show' lists those that it has.");
    return Exit.NOT_FOUND;
  }

  /** Returns its values exactly, and its whole message. */
  static String text(TrialResult trial) {
    List<List<String>> rows = new ArrayList<>();
    trial.parameters().forEach((name, value) -> rows.add(List.of("parameter " + name, value)));
    trial.constants().forEach((name, value) -> rows.add(List.of("constant " + name, value)));
    trial.metrics().forEach((name, value) -> rows.add(List.of("metric " + name, value.toString())));
    trial
        .latestMetrics()
        .forEach((name, value) -> rows.add(List.of("latest " + name, value.toString())));
    rows.add(List.of("repeat", Integer.toString(trial.repeat())));
    rows.add(List.of("seed", Long.toString(trial.seed())));
    rows.add(List.of("time", Text.duration(trial.duration())));
    rows.replaceAll(row -> row.stream().map(Terminal::flat).toList());
    String head = "Trial " + trial.number() + ", " + trial.name() + ": " + trial.state();
    return String.join("\n", head, TextTable.align(rows), trial.message()).stripTrailing();
  }
}
