package io.katib4j.tune.internal.page;

import io.katib4j.KatibException;
import io.katib4j.tune.internal.analysis.FailurePatterns;
import io.katib4j.tune.internal.display.Markup;
import io.katib4j.tune.internal.display.Verdict;
import io.katib4j.tune.internal.engine.TrialRecord;
import java.util.List;
import java.util.function.Function;

/** What the failed trials have in common, and each kind of failure with the end of its log. */
final class FailedTrials {
  /** Each log is read, which on a cluster takes time. */
  private static final int MOST_KINDS = 5;

  private static final int LOG_LINES = 20;
  private static final int LOG_CHARACTERS = 4_000;

  private FailedTrials() {}

  static void write(Markup out, Standings standings, Function<TrialRecord, String> logs) {
    List<TrialRecord> failed = standings.failed();
    FailurePatterns.shared(failed, standings.snapshot.trials(), "")
        .ifPresent(fact -> out.add("p", "All " + failed.size() + " failed trials share " + fact));
    List<List<TrialRecord>> kinds = FailurePatterns.byMessage(failed);
    for (List<TrialRecord> same : kinds.subList(0, Math.min(MOST_KINDS, kinds.size()))) {
      TrialRecord example = same.get(0);
      out.add(
              "h3",
              (same.size() > 1 ? "Failed alike: " : "Failed: ")
                  + Verdict.trials(same.stream().map(TrialRecord::number).toList()))
          .add("pre", example.message(), "tabindex", 0);
      try {
        String end = end(logs.apply(example));
        if (end.isEmpty()) {
          out.add("p", "Trial " + example.number() + " left no log.", "class", "note");
        } else {
          out.add("p", "The log of trial " + example.number() + " ends:", "class", "note")
              .add("pre", end, "class", "log", "tabindex", 0);
        }
      } catch (KatibException e) {
        out.add("p", "Its log is missing. " + e.getMessage(), "class", "note");
      }
    }
    if (kinds.size() > MOST_KINDS) {
      out.add("p", "The table has the other failures.", "class", "note");
    }
  }

  private static String end(String log) {
    List<String> lines =
        log.substring(Math.max(0, log.length() - LOG_CHARACTERS)).strip().lines().toList();
    return String.join("\n", lines.subList(Math.max(0, lines.size() - LOG_LINES), lines.size()));
  }
}
