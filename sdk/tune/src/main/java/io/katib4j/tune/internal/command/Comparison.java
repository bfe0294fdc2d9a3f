package io.katib4j.tune.internal.command;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.display.SpecText;
import io.katib4j.tune.internal.display.TextTable;
import io.katib4j.tune.internal.display.Verdict;
import io.katib4j.tune.internal.engine.Leaderboard;
import io.katib4j.tune.internal.engine.RankedPoint;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Experiments side by side: what differs in their specs, and what each found. */
final class Comparison {
  private static final int WIDTH = 50;

  private Comparison() {}

  /**
   * Returns each experiment's facts, by its name. Only the parts of the specs that differ are in.
   */
  static Map<String, Map<String, String>> of(List<Snapshot> experiments) {
    List<Map<String, String>> specs =
        experiments.stream().map(each -> SpecText.facts(each.study())).toList();
    List<String> differing =
        specs.stream()
            .flatMap(spec -> spec.keySet().stream())
            .distinct()
            .filter(
                key ->
                    specs.stream().map(spec -> spec.getOrDefault(key, "")).distinct().count() > 1)
            .toList();
    Map<String, Map<String, String>> all = new LinkedHashMap<>();
    for (int i = 0; i < specs.size(); i++) {
      Map<String, String> facts = new LinkedHashMap<>();
      for (String key : differing) {
        facts.put(key, specs.get(i).getOrDefault(key, ""));
      }
      addOutcome(experiments.get(i), facts);
      all.put(experiments.get(i).study().name(), facts);
    }
    return all;
  }

  static String table(Map<String, Map<String, String>> experiments) {
    List<List<String>> rows = new ArrayList<>();
    rows.add(Stream.concat(Stream.of(""), experiments.keySet().stream()).toList());
    for (String key :
        experiments.values().stream()
            .flatMap(facts -> facts.keySet().stream())
            .distinct()
            .toList()) {
      rows.add(
          Stream.concat(
                  Stream.of(key),
                  experiments.values().stream().map(facts -> facts.getOrDefault(key, "")))
              .map(cell -> Text.line(cell.isEmpty() ? "-" : cell, 2 * WIDTH))
              .toList());
    }
    return TextTable.align(rows);
  }

  private static void addOutcome(Snapshot snapshot, Map<String, String> facts) {
    facts.put("started", Overview.local(Overview.of(snapshot).path("started")));
    facts.put("state", snapshot.state().name());
    facts.put(
        "trials", snapshot.finished() + " done, " + snapshot.count(TrialState.FAILED) + " failed");
    Leaderboard board = snapshot.leaderboard();
    RankedPoint first = board.first();
    if (first != null) {
      facts.put("best " + snapshot.study().goal().metric(), Verdict.estimate(board, first));
      first.parameters().forEach((name, value) -> facts.put("  with " + name, Text.value(value)));
    }
  }
}
