package io.katib4j.tune.internal.page;

import io.katib4j.tune.internal.display.Markup;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.page.Plot.Point;
import io.katib4j.tune.internal.spec.Goal;
import java.util.ArrayList;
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

  void bestSoFar() {
    List<TrialRecord> trials = standings.snapshot.trials();
    int last = trials.stream().mapToInt(TrialRecord::number).max().orElse(1);
    Plot plot = plot(Scale.counting("trial", last));
    List<Point> leaders = new ArrayList<>();
    TrialRecord leader = null;
    for (TrialRecord trial : trials) {
      if (Judge.isFeasible(goal, trial)
          && (leader == null || Judge.order(goal).compare(trial, leader) < 0)) {
        leader = trial;
        leaders.add(new Point(trial.number(), trial.objective(goal)));
      }
    }
    if (leader != null) {
      leaders.add(new Point(last, leader.objective(goal)));
      plot.line(stairs(leaders), "best");
    }
    standings.drawn.forEach(trial -> standings.mark(plot, trial, trial.number()));
    plot.write(out, "", List.of());
  }

  void slices() {
    out.open("div", "class", "small");
    for (Scale parameter : standings.parameters) {
      Plot plot = plot(parameter);
      // A fixed sideways shift keeps the trials of one value from hiding each other.
      double room = parameter.whole() && parameter.high() - parameter.low() < 25 ? 0.5 : 0;
      for (TrialRecord trial : standings.drawn) {
        double shift = parameter.log() ? 0 : room * ((trial.number() * 0.618) % 1 - 0.5);
        standings.mark(plot, trial, parameter.valueOf(trial) + shift);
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
                .and(standings.ranked.get(0).judged(goal, metric));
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
                  .map(trial -> new Point(trial.judged(goal, metric), trial.objective(goal)))
                  .sorted((a, b) -> Double.compare(aim.loss(a.x()), aim.loss(b.x())))
                  .toList()),
          "front");
    }
    standings.drawn.stream()
        .filter(trial -> Double.isFinite(trial.judged(goal, metric)))
        .forEach(trial -> standings.mark(plot, trial, trial.judged(goal, metric)));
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
