package io.katib4j.tune.internal.page;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Lists;
import com.google.common.collect.Ordering;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.display.Verdict;
import io.katib4j.tune.internal.engine.Leaderboard;
import io.katib4j.tune.internal.engine.RankedPoint;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.spec.Goal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How the trials of a result stand, which all its charts and its table show alike. */
final class Standings {
  private static final int MAX_MARKS = 24_000;
  private static final int MAX_DRAWN = 2_000;

  /** A live page is written and opened every few seconds. */
  private static final int MAX_DRAWN_LIVE = 300;

  final Snapshot snapshot;
  final Goal goal;
  final Leaderboard board;
  final @Nullable TrialRecord best;

  /** Whether runs of a point differ. The charts then show each point once, at its estimate. */
  final boolean noisy;

  /** The trials with an objective, best first. With noise, they go by their points. */
  final List<TrialRecord> ranked;

  /** The Pareto front, which is empty under one objective. */
  final List<TrialRecord> front;

  /** The ended trials that the charts have room for, with the best last, and so on top. */
  final List<TrialRecord> drawn;

  final Range competitive;
  final Scale objective;
  final List<Scale> parameters;
  private final Set<Integer> onFront;
  private final boolean live;

  /** By the number of each of its trials. */
  private final Map<Integer, RankedPoint> points = new HashMap<>();

  Standings(Snapshot snapshot, boolean live) {
    this.live = live;
    this.snapshot = snapshot;
    this.goal = snapshot.study().goal();
    this.board = snapshot.leaderboard();
    RankedPoint first = board.first();
    this.best = first == null ? null : first.typical();
    this.noisy = board.isNoisy();
    board.all().forEach(each -> each.trials().forEach(run -> points.put(run.number(), each)));
    this.ranked =
        board.all().stream()
            .flatMap(each -> Stream.concat(Stream.of(each.typical()), each.trials().stream()))
            .filter(trial -> trial.state().isFinished() && Double.isFinite(value(trial)))
            .distinct()
            .toList();
    this.front = goal.further().isEmpty() ? List.of() : board.front();
    this.onFront = front.stream().map(TrialRecord::number).collect(toSet());
    this.competitive = range(goal.aims().get(0));
    this.objective = Scale.of(goal.metric(), competitive);
    // A baseline far outside a range would leave no room for the search.
    List<TrialRecord> inside =
        snapshot.trials().stream()
            .filter(trial -> !snapshot.study().isOutside(trial.parameters()))
            .toList();
    this.parameters =
        snapshot.study().dimensions().stream()
            .map(each -> Scale.of(each, each.isChoice() ? snapshot.trials() : inside))
            .toList();
    int room = MAX_MARKS / (noisy ? 2 : 1) / (parameters.size() + goal.judged().size() + 1);
    this.drawn =
        Lists.reverse(
            choose(Math.max(100, Math.min(live ? MAX_DRAWN_LIVE : MAX_DRAWN, room)), failed()));
  }

  /** Returns an objective's competitive values, which include the best trial's and the front's. */
  Range range(Goal.Aim aim) {
    return Range.competitive(
            ranked.stream().mapToDouble(trial -> trial.judged(goal, aim.metric())), aim.maximize())
        .and(Range.of(front.stream().mapToDouble(trial -> shown(trial, aim.metric()))))
        .and(best == null ? Double.NaN : shown(best, aim.metric()));
  }

  List<TrialRecord> failed() {
    return snapshot.trials().stream().filter(trial -> trial.state() == TrialState.FAILED).toList();
  }

  /**
   * Returns at most {@code most} trials, best first. If that is not all, they are the leaders, an
   * even choice of the rest, and some of {@code others}.
   */
  List<TrialRecord> choose(int most, List<TrialRecord> others) {
    List<TrialRecord> last = sample(others, Math.max(most / 5, most - ranked.size()));
    List<TrialRecord> frontFirst =
        ranked.stream()
            .sorted(
                Comparator.comparing(
                    trial -> !(trial.equals(best) || isOnFront(trial) || isBaseline(trial))))
            .toList();
    int leaders = Math.min(ranked.size(), most / 3);
    List<TrialRecord> chosen = new ArrayList<>(frontFirst.subList(0, leaders));
    chosen.addAll(sample(frontFirst.subList(leaders, ranked.size()), most - leaders - last.size()));
    chosen.addAll(last);
    return chosen;
  }

  /** A live page picks by number, so that a new trial does not change all that are drawn. */
  List<TrialRecord> sample(List<TrialRecord> trials, int most) {
    if (!live) {
      return spread(trials, most);
    }
    // Multiples of the golden ratio fall evenly.
    Comparator<TrialRecord> lot = Comparator.comparingInt(trial -> trial.number() * 0x9E3779B9);
    return Ordering.from(lot).leastOf(trials, most);
  }

  /** Returns at most {@code most} evenly spaced elements, with the first and the last. */
  static <T> List<T> spread(List<T> all, int most) {
    return all.size() <= most
        ? all
        : IntStream.range(0, most)
            .mapToObj(i -> all.get((int) ((long) i * (all.size() - 1) / (most - 1))))
            .toList();
  }

  boolean isOnFront(TrialRecord trial) {
    return onFront.contains(trial.number());
  }

  boolean isBaseline(TrialRecord trial) {
    return snapshot.study().protocol().isBaseline(trial.parameters());
  }

  /** Returns the point that a trial ran, if the trial has a result. */
  @Nullable RankedPoint point(TrialRecord trial) {
    return Double.isNaN(value(trial)) ? null : points.get(trial.number());
  }

  /** Returns whether a trial is left to its point's mark, until that is followed. */
  boolean isFurtherRun(TrialRecord trial) {
    RankedPoint point = point(trial);
    return noisy && point != null && !trial.equals(point.typical());
  }

  /** Returns where a trial is drawn: with noise, at its point's estimate. */
  double shown(TrialRecord trial, String metric) {
    RankedPoint point = point(trial);
    return (noisy && point != null ? point.summary() : trial).judged(goal, metric);
  }

  private boolean breaksAConstraint(TrialRecord trial) {
    RankedPoint point = point(trial);
    return Double.isFinite(value(trial)) && point != null && !point.isFeasible();
  }

  /** Returns what sets a trial apart, beyond its state. */
  List<String> standing(TrialRecord trial) {
    List<String> labels = new ArrayList<>();
    RankedPoint point = point(trial);
    if (kind(trial) == Kind.BEST) {
      labels.add(Kind.BEST.label);
    } else if (point != null && point.equals(board.first())) {
      labels.add("run of the best");
    } else if (point != null && !point.isFeasible()) {
      labels.add(
          (noisy ? "estimated to break " : "breaks ")
              + Text.constraints(Verdict.broken(goal, point)));
    } else if (point != null && noisy) {
      labels.add(Verdict.standing(board, point));
    }
    if (isOnFront(trial)) {
      labels.add(Kind.FRONT.label);
    }
    if (isBaseline(trial)) {
      labels.add(Kind.BASELINE.label);
    }
    return labels;
  }

  /** Returns a trial's objective, or NaN if it failed, whatever it reported. */
  double value(TrialRecord trial) {
    return trial.state() == TrialState.FAILED ? Double.NaN : trial.objective(goal);
  }

  Kind kind(TrialRecord trial) {
    if (best != null && trial.number() == best.number()) {
      return Kind.BEST;
    } else if (!trial.state().isFinished()) {
      return Kind.RUNNING;
    } else if (trial.state() == TrialState.FAILED) {
      return Kind.FAILED;
    } else if (isBaseline(trial)) {
      return Kind.BASELINE;
    } else if (isOnFront(trial)) {
      return Kind.FRONT;
    } else if (breaksAConstraint(trial)) {
      return Kind.INFEASIBLE;
    }
    return trial.state() == TrialState.EARLY_STOPPED ? Kind.STOPPED : Kind.TRIAL;
  }

  /**
   * Marks a trial at {@code x}, and with noise also its own run, which shows while its point is
   * followed. The title stands in for the script's fuller tip.
   */
  void mark(Plot plot, TrialRecord trial, double x, double xOfRun) {
    double y = value(trial);
    if (noisy && !Double.isNaN(y)) {
      plot.mark(new Plot.Point(xOfRun, y), "run kin", "data-trial", trial.number());
      y = shown(trial, goal.metric());
    }
    if (!isFurtherRun(trial)) {
      plot.mark(
          new Plot.Point(x, y),
          kind(trial).style,
          "data-trial",
          trial.number(),
          "title",
          "Trial "
              + trial.number()
              + ": "
              + (Double.isNaN(y) ? "failed" : Text.number(y))
              + standing(trial).stream().map(label -> ", " + label).collect(joining()));
    }
  }

  /** What a trial is drawn as. Each has its own shape, so that colour is not the only sign. */
  enum Kind {
    BEST("best", "best"),
    BASELINE("baseline", "baseline"),
    FRONT("front", "on the Pareto front"),
    TRIAL("trial", "finished"),
    STOPPED("stopped", "stopped early"),
    INFEASIBLE("infeasible", "breaks a constraint"),
    FAILED("failed", "failed"),
    RUNNING("running", "not ended");

    final String style;
    final String label;

    Kind(String style, String label) {
      this.style = style;
      this.label = label;
    }
  }
}
