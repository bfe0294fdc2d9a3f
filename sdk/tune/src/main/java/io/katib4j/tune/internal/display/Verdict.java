package io.katib4j.tune.internal.display;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.Leaderboard;
import io.katib4j.tune.internal.engine.Placing;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.spec.Goal;
import java.util.ArrayList;
import java.util.List;

/** What can be said of the winner, in the same words wherever a result is shown. */
public final class Verdict {
  private static final int MOST_NAMED = 8;

  private Verdict() {}

  /** Returns an estimate with its interval, if it has one. */
  public static String estimate(double mean, Placing point) {
    return Text.number(mean)
        + (point.margin() > 0
            ? " (95% interval "
                + Text.number(mean - point.margin())
                + " to "
                + Text.number(mean + point.margin())
                + ", from "
                + runs(point)
                + ")"
            : "");
  }

  /** Returns sentences on the winner's rivals and on the baseline. There must be a winner. */
  public static List<String> of(Snapshot snapshot, Leaderboard board) {
    List<String> sentences = new ArrayList<>();
    Placing first = requireNonNull(board.first());
    List<Placing> others = board.ranking().stream().skip(1).toList();
    List<Integer> tied =
        others.stream().filter(board::isTied).map(each -> each.typical().number()).toList();
    if (!board.hasIntervals()) {
      if (snapshot.study().protocol().repeats() > 1) {
        sentences.add("No point has run twice, so the noise is not known.");
      }
    } else if (!board.isNoisy()) {
      sentences.add("Repeats gave the same values, so no noise was seen.");
    } else if (!tied.isEmpty()) {
      sentences.add(
          "It cannot be told apart from "
              + (tied.size() == 1 ? "the point of " : "the points of ")
              + trials(tied)
              + ".");
    } else if (!others.isEmpty()) {
      sentences.add("It is ahead of every other point by more than the noise.");
    }
    if (!snapshot.study().protocol().baseline().isEmpty()) {
      sentences.add(baseline(snapshot.study().goal(), board, first));
    }
    return sentences;
  }

  /** Names some trials by their numbers. */
  public static String trials(List<Integer> numbers) {
    return (numbers.size() == 1 ? "trial " : "trials ")
        + numbers.stream().limit(MOST_NAMED).map(String::valueOf).collect(joining(", "))
        + (numbers.size() > MOST_NAMED ? " and " + (numbers.size() - MOST_NAMED) + " more" : "");
  }

  private static String baseline(Goal goal, Leaderboard board, Placing first) {
    Placing baseline = board.baseline();
    if (baseline == null) {
      return "The baseline has no result, so nothing is shown to beat it.";
    }
    String subject =
        "the baseline (trial "
            + baseline.typical().number()
            + ", "
            + Text.number(board.mean(baseline))
            + ")";
    if (baseline.equals(first)) {
      return "It is the baseline: no other point is shown to beat your present settings.";
    } else if (!Judge.isFeasible(goal, baseline.summary())) {
      return "It meets the constraints, which " + subject + " breaks.";
    }
    double gain = board.gap(baseline);
    double margin = baseline.gapMargin();
    if (!board.hasIntervals()) {
      return "It is not shown to beat "
          + subject
          + ": it leads by "
          + Text.number(gain)
          + " in one run each. repeats(5) would tell.";
    }
    return (board.isTied(baseline)
            ? "It is not shown to beat " + subject + ": it leads by "
            : "It beats " + subject + " by ")
        + Text.number(gain)
        + (margin > 0
            ? " (95% interval "
                + Text.number(gain - margin)
                + " to "
                + Text.number(gain + margin)
                + ")"
            : "")
        + ".";
  }

  private static String runs(Placing point) {
    return point.runs() + (point.runs() == 1 ? " run" : " runs");
  }
}
