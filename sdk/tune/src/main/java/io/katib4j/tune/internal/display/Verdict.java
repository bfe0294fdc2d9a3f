package io.katib4j.tune.internal.display;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.katib4j.tune.internal.engine.Interval;
import io.katib4j.tune.internal.engine.Leaderboard;
import io.katib4j.tune.internal.engine.RankedPoint;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** What can be said of the winner, in the same words wherever a result is shown. */
public final class Verdict {
  private static final int MOST_NAMED = 8;
  private static final String TIED = "tied";

  private Verdict() {}

  /** Returns a point's estimate with its interval, if it has one. */
  public static String estimate(Leaderboard board, RankedPoint point) {
    return text(board.interval(point), ", from " + runs(point.runs()));
  }

  /** Returns an estimate, and if it has an interval, that and a remark in brackets. */
  public static String text(Interval interval, String remark) {
    return Text.number(interval.mean())
        + (interval.low() < interval.high()
            ? " (95% interval "
                + Text.number(interval.low())
                + " to "
                + Text.number(interval.high())
                + remark
                + ")"
            : "");
  }

  /** Returns how a point that meets the constraints stands against the winner. */
  public static String standing(Leaderboard board, RankedPoint point) {
    if (point.equals(board.first())) {
      return "best";
    }
    return board.gap(point).mean() < 0 ? "passed over" : board.isTied(point) ? TIED : "behind";
  }

  /** Returns the points that cannot be told apart from the winner, best first. */
  public static List<RankedPoint> tied(Leaderboard board) {
    return board.ranking().stream().filter(each -> standing(board, each).equals(TIED)).toList();
  }

  /** Returns the constraints that a point's estimates break, or else all of its runs. */
  public static List<Goal.Constraint> broken(Goal goal, RankedPoint point) {
    return goal.constraints().stream()
        .filter(
            each ->
                Stream.of(point.summary(), point.typical())
                    .anyMatch(trial -> !(each.violation(trial.judged(goal, each.metric())) <= 0)))
        .toList();
  }

  /**
   * Returns sentences on the winner's faults, its rivals and the baseline. There must be a winner.
   */
  public static List<String> of(Snapshot snapshot, Leaderboard board) {
    Goal goal = snapshot.study().goal();
    RankedPoint first = requireNonNull(board.first());
    List<String> sentences = ownRuns(goal, board, first);
    List<RankedPoint> others = board.ranking().stream().skip(1).toList();
    RankedPoint passed =
        others.stream()
            .filter(each -> board.gap(each).mean() < 0 && !board.isPartial(each))
            .min(Comparator.comparingDouble(each -> board.gap(each).mean()))
            .orElse(null);
    List<Integer> tied = tied(board).stream().map(each -> each.typical().number()).toList();
    if (!board.hasIntervals()) {
      if (snapshot.study().protocol().repeats() > 1) {
        sentences.add("No point has two results, so the noise is not known.");
      }
    } else if (!board.isNoisy()) {
      sentences.add("Repeats gave the same values, so no noise was seen.");
    } else if (!tied.isEmpty()) {
      sentences.add(
          "It cannot be told apart from "
              + (tied.size() == 1 ? "the point of " : tied.size() + " other points, those of ")
              + trials(tied)
              + ".");
    } else if (!others.isEmpty() && passed == null) {
      sentences.add("It is ahead of every other point by more than the noise.");
    }
    if (passed != null) {
      sentences.add(
          "The point of trial "
              + passed.typical().number()
              + " looks better, at "
              + Text.number(board.mean(passed))
              + ", but "
              + reason(goal, passed)
              + ".");
    }
    if (!snapshot.study().protocol().baseline().isEmpty()) {
      sentences.add(baseline(snapshot.study(), board, first));
    }
    return sentences;
  }

  /** Says what the winner's own runs gave, and how many failed or broke a constraint. */
  private static List<String> ownRuns(Goal goal, Leaderboard board, RankedPoint first) {
    List<String> sentences = new ArrayList<>();
    if (board.isNoisy()) {
      sentences.add(
          "The estimate is what fresh runs should give. It is adjusted for luck, so it need not be"
              + " the mean of the runs, nor the "
              + Text.number(first.typical().objective(goal))
              + " of trial "
              + first.typical().number()
              + " alone.");
    }
    if (first.failures() > 0) {
      sentences.add(
          first.failures() + " of its " + runs(first.failures() + first.runs()) + " failed.");
    }
    for (Goal.Constraint each : board.isNoisy() ? goal.constraints() : List.<Goal.Constraint>of()) {
      sentences.add(
          "Its "
              + Text.line(each.metric(), 40)
              + " is about "
              + Text.number(first.summary().judged(goal, each.metric()))
              + ", and must be "
              + each.describe()
              + ", which "
              + first.breaches(goal, each)
              + " of its "
              + runs(first.runs())
              + " broke.");
    }
    if (first.doubt() != RankedPoint.Doubt.NONE) {
      sentences.add("It is in doubt, as every point is: " + reason(goal, first) + ".");
    }
    return sentences;
  }

  private static String reason(Goal goal, RankedPoint point) {
    return switch (point.doubt()) {
      case UNPROVEN ->
          "it is not shown to meet "
              + Text.constraints(goal.constraints())
              + " by more than the noise";
      case UNTESTED, SUSPECT ->
          "it has had only "
              + runs(point.runs() + point.failures())
              + ", and other points failed on later ones";
      case NONE, FAILING ->
          point.failures() + " of its " + runs(point.failures() + point.runs()) + " failed";
    };
  }

  /** Names some trials by their numbers. */
  public static String trials(List<Integer> numbers) {
    return (numbers.size() == 1 ? "trial " : "trials ")
        + numbers.stream().limit(MOST_NAMED).map(String::valueOf).collect(joining(", "))
        + (numbers.size() > MOST_NAMED ? " and " + (numbers.size() - MOST_NAMED) + " more" : "");
  }

  private static String baseline(Study study, Leaderboard board, RankedPoint first) {
    RankedPoint baseline = board.baseline();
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
    } else if (!baseline.isFeasible()) {
      return "It meets "
          + Text.constraints(broken(study.goal(), baseline))
          + ", which "
          + subject
          + " breaks.";
    }
    Interval gain = board.gap(baseline);
    return (gain.low() > 0
            ? "It beats " + subject + " by "
            : "It is not shown to beat " + subject + ": it leads by ")
        + text(gain, "")
        + (study.protocol().repeats() == 1 ? " in one run each. repeats(5) would tell." : ".");
  }

  private static String runs(int count) {
    return count + (count == 1 ? " run" : " runs");
  }
}
