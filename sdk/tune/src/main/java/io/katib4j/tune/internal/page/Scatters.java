package io.katib4j.tune.internal.page;

import io.katib4j.tune.internal.display.Markup;
import io.katib4j.tune.internal.engine.Leaderboard;
import io.katib4j.tune.internal.engine.RankedPoint;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.page.Plot.Point;
import io.katib4j.tune.internal.spec.Goal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** The charts with a mark for each trial, at the height of its objective. */
final class Scatters {
  private final Markup out;
  private final Standings standings;
  private final Goal goal;

  Scatters(Markup out, Standings standings) {
    this.out = out;
    this.standings = standings;
    this.goal = standings.goal;
  }

  /** The line goes by the verdict's order, so it ends at the winner and never passes it. */
  void bestSoFar() {
    Leaderboard board = standings.board;
    int last = standings.snapshot.trials().stream().mapToInt(TrialRecord::number).max().orElse(1);
    Plot plot = plot(Scale.counting("trial", last));
    Deque<Point> leaders = new ArrayDeque<>();
    for (RankedPoint point : board.ranking()) {
      int begun = point.trials().get(0).number();
      if (leaders.isEmpty() || (begun < leaders.getFirst().x() && board.gap(point).mean() >= 0)) {
        leaders.addFirst(new Point(begun, board.mean(point)));
      }
    }
    RankedPoint baseline = board.baseline();
    if (baseline != null) {
      double height = board.mean(baseline);
      plot.line(List.of(new Point(1, height), new Point(last, height)), "baseline m1");
    }
    if (!leaders.isEmpty()) {
      leaders.add(new Point(last, leaders.getLast().y()));
      plot.line(stairs(List.copyOf(leaders)), "best");
    }
    for (TrialRecord trial : standings.drawn) {
      RankedPoint point = standings.point(trial);
      TrialRecord first = standings.noisy && point != null ? point.trials().get(0) : trial;
      standings.mark(plot, trial, first.number(), trial.number());
    }
    plot.write(out, "", List.of());
    if (standings.noisy) {
      out.add(
          "p",
          "A mark is a point's adjusted estimate from all its runs, here at its first trial."
              + " Follow it to see the runs, as small rings.",
          "class",
          "note");
    }
  }

  void slices() {
    out.open("div", "class", "small");
    for (Scale parameter : standings.parameters) {
      Plot plot = plot(parameter);
      // A fixed sideways shift keeps the trials of one value from hiding each other.
      double room = parameter.whole() && parameter.high() - parameter.low() < 25 ? 0.5 : 0;
      for (TrialRecord trial : standings.drawn) {
        double shift = parameter.log() ? 0 : room * ((trial.number() * 0.618) % 1 - 0.5);
        double x = parameter.valueOf(trial) + shift;
        standings.mark(plot, trial, x, x);
      }
      plot.write(out, "", List.of());
    }
    out.close();
  }

  /** Draws the first objective against a further one, or against a constrained metric. */
  void tradeOff(String metric) {
    Goal.Aim aim =
        goal.further().stream().filter(each -> each.metric().equals(metric)).findAny().orElse(null);
    Range range =
        aim != null
            ? standings.range(aim)
            : Range.bulk(standings.ranked.stream().mapToDouble(each -> each.judged(goal, metric)))
                .and(standings.shown(standings.ranked.get(0), metric));
    List<Goal.Constraint> constraints = constraints(metric);
    String title = metric + (aim == null ? "" : aim.maximize() ? " (maximized)" : " (minimized)");
    for (Goal.Constraint constraint : constraints) {
      range = range.and(constraint.bound());
      title += ", " + constraint.describe();
    }
    Plot plot = plot(Scale.of(title, range));
    constraints.forEach(each -> plot.forbid(each, true));
    if (aim != null && goal.further().size() == 1) {
      plot.line(
          stairs(
              Standings.spread(standings.front, standings.drawn.size() + 1).stream()
                  .map(
                      trial ->
                          new Point(
                              standings.shown(trial, metric),
                              standings.shown(trial, goal.metric())))
                  .sorted((a, b) -> Double.compare(aim.loss(a.x()), aim.loss(b.x())))
                  .toList()),
          "front");
    }
    standings.drawn.stream()
        .filter(trial -> Double.isFinite(trial.judged(goal, metric)))
        .forEach(
            trial ->
                standings.mark(
                    plot, trial, standings.shown(trial, metric), trial.judged(goal, metric)));
    plot.write(out, "trade", List.of());
  }

  private Plot plot(Scale x) {
    Plot plot = new Plot(x, standings.objective);
    constraints(goal.metric()).forEach(each -> plot.forbid(each, false));
    return plot;
  }

  private List<Goal.Constraint> constraints(String metric) {
    return goal.constraints().stream().filter(each -> each.metric().equals(metric)).toList();
  }

  private static List<Point> stairs(List<Point> corners) {
    List<Point> line = new ArrayList<>();
    for (Point corner : corners) {
      if (!line.isEmpty()) {
        line.add(new Point(corner.x(), line.get(line.size() - 1).y()));
      }
      line.add(corner);
    }
    return line;
  }
}
