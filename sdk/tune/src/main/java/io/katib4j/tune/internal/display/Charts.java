package io.katib4j.tune.internal.display;

import io.katib4j.KatibException;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.Judge;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Goal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.IntStream;

/** The charts of a result in which some trial has an objective. */
final class Charts {
  private static final int MAX_CURVES = 100;
  private static final int MAX_CURVE_POINTS = 200;

  private final Markup out;
  private final Goal goal;
  private final int trialCount;

  /** The trials with an objective, worst first, so that the best are drawn on top. */
  private final List<TrialRecord> ranked;

  private final Scale objective;
  private final List<Scale> parameters;

  Charts(Markup out, Snapshot snapshot) {
    this.out = out;
    this.goal = snapshot.study().goal();
    this.trialCount = snapshot.trials().size();
    this.ranked =
        snapshot.trials().stream()
            .filter(trial -> Double.isFinite(trial.objective(goal)))
            .sorted(Judge.order(goal).thenComparingInt(TrialRecord::number).reversed())
            .toList();
    this.objective =
        Scale.of(goal.metric(), ranked.stream().mapToDouble(trial -> trial.objective(goal)));
    this.parameters =
        snapshot.study().dimensions().stream().map(each -> Scale.of(each, ranked)).toList();
  }

  void bestSoFar() {
    Plot plot = new Plot(out, Scale.counting("trial", trialCount), objective, 520, 280);
    List<double[]> steps = new ArrayList<>();
    double best = Double.NaN;
    TrialRecord leader = null;
    for (TrialRecord trial :
        ranked.stream().sorted(Comparator.comparingInt(TrialRecord::number)).toList()) {
      if (Judge.isFeasible(goal, trial)
          && (leader == null || Judge.order(goal).compare(trial, leader) < 0)) {
        leader = trial;
        if (!steps.isEmpty()) {
          steps.add(new double[] {trial.number(), best});
        }
        best = trial.objective(goal);
        steps.add(new double[] {trial.number(), best});
      }
    }
    steps.add(new double[] {trialCount, best});
    ranked.forEach(
        trial -> plot.mark(trial.number(), trial.objective(goal), kind(trial), tip(trial)));
    plot.line(steps, "best", "Best so far");
    plot.finish();
  }

  void learningCurves(Function<TrialRecord, List<MetricPoint>> histories) {
    Map<TrialRecord, List<double[]>> curves = new LinkedHashMap<>();
    try {
      for (int rank : spread(ranked.size(), MAX_CURVES)) {
        List<MetricPoint> history = histories.apply(ranked.get(rank));
        List<double[]> points =
            Arrays.stream(spread(history.size(), MAX_CURVE_POINTS))
                .mapToObj(i -> new double[] {i + 1, history.get(i).value()})
                .filter(point -> Double.isFinite(point[1]))
                .toList();
        if (!points.isEmpty()) {
          curves.put(ranked.get(rank), points);
        }
      }
    } catch (KatibException e) {
      out.add("p", "There are no curves. " + e.getMessage(), "class", "note");
      return;
    }
    List<double[]> all = curves.values().stream().flatMap(List::stream).toList();
    int steps = all.stream().mapToInt(point -> (int) point[0]).max().orElse(0);
    if (steps < 2) {
      out.add("p", "No trial reported its objective more than once.", "class", "note");
      return;
    }
    Plot plot =
        new Plot(
            out,
            Scale.counting("step", steps),
            Scale.of(goal.metric(), all.stream().mapToDouble(point -> point[1])),
            520,
            280);
    curves.forEach(
        (trial, points) -> {
          plot.line(points, kind(trial), tip(trial));
          double[] last = points.get(points.size() - 1);
          plot.mark(last[0], last[1], kind(trial), tip(trial));
        });
    plot.finish();
    if (ranked.size() > MAX_CURVES) {
      out.add(
          "p",
          MAX_CURVES + " of " + ranked.size() + " trials, evenly spaced from best to worst.",
          "class",
          "note");
    }
  }

  void slices() {
    out.open("div", "class", "slices");
    for (Scale parameter : parameters) {
      Plot plot = new Plot(out, parameter, objective, 340, 230);
      for (TrialRecord trial : having(parameter)) {
        // A fixed sideways shift keeps the trials of one choice from hiding each other.
        double shift =
            parameter.labels().isEmpty() ? 0 : 0.4 * ((trial.number() * 0.618) % 1 - 0.5);
        plot.mark(parameter.valueOf(trial) + shift, trial.objective(goal), kind(trial), tip(trial));
      }
      plot.finish();
    }
    out.close();
  }

  void parallelCoordinates() {
    int width = Math.max(520, 110 * parameters.size() + 140);
    int gap = (width - 140) / Math.max(1, parameters.size());
    out.open(
        "svg",
        "class",
        parameters.size() > 4 ? "wide" : "",
        "viewBox",
        "0 0 " + width + " 280",
        "role",
        "img",
        "aria-label",
        "Each trial as a line through its parameters");
    for (int rank = 0; rank < ranked.size(); rank++) {
      TrialRecord trial = ranked.get(rank);
      StringJoiner points = new StringJoiner(" ");
      for (int i = 0; i <= parameters.size(); i++) {
        double place =
            i < parameters.size()
                ? parameters.get(i).place(parameters.get(i).valueOf(trial))
                : objective.place(trial.objective(goal));
        if (Double.isFinite(place)) {
          points.add((70 + i * gap) + "," + height(place));
        }
      }
      double strength =
          0.1 + 0.9 * Math.pow((rank + 1.0) / ranked.size(), Math.max(2, ranked.size() / 20.0));
      out.open("polyline", "class", kind(trial), "points", points, "opacity", Plot.round(strength))
          .add("title", tip(trial))
          .close();
    }
    for (int i = 0; i <= parameters.size(); i++) {
      Scale scale = i < parameters.size() ? parameters.get(i) : objective;
      int left = 70 + i * gap;
      out.add("path", "", "class", "axis", "d", "M" + left + " 32V268");
      out.add(
          "text",
          Text.line(scale.caption(), 20),
          "class",
          "title",
          "x",
          left,
          "y",
          16,
          "text-anchor",
          "middle");
      scale
          .ticks()
          .forEach(
              (value, label) ->
                  out.add(
                      "text",
                      label,
                      "x",
                      left - 5,
                      "y",
                      height(scale.place(value)),
                      "dy",
                      4,
                      "text-anchor",
                      "end"));
    }
    out.close().add("p", "Stronger lines are better trials.", "class", "note");
  }

  void importance() {
    if (ranked.size() < Importance.LEAST_TRIALS) {
      out.add(
          "p",
          "This needs " + Importance.LEAST_TRIALS + " trials with an objective.",
          "class",
          "note");
      return;
    }

    out.open("div", "class", "bars");
    parameters.stream()
        .map(
            scale ->
                Map.entry(
                    scale.title(),
                    Importance.of(
                        having(scale).stream().mapToDouble(scale::valueOf).toArray(),
                        scale.labels().isEmpty(),
                        having(scale).stream().mapToDouble(this::loss).toArray())))
        .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
        .forEach(
            share ->
                out.add("span", share.getKey())
                    .add("progress", "", "value", share.getValue())
                    .add("span", Math.round(100 * share.getValue()) + "%"));
    out.close().add("p", Importance.METHOD, "class", "note");
  }

  /** Returns at most {@code most} evenly spaced indexes, with the first and the last. */
  private static int[] spread(int size, int most) {
    return size <= most
        ? IntStream.range(0, size).toArray()
        : IntStream.range(0, most).map(i -> (int) ((long) i * (size - 1) / (most - 1))).toArray();
  }

  private static String height(double place) {
    return Plot.round(264 - 228 * place);
  }

  private double loss(TrialRecord trial) {
    return goal.loss(trial.objective(goal));
  }

  /** Returns the trials in which a parameter is active. */
  private List<TrialRecord> having(Scale parameter) {
    return ranked.stream()
        .filter(trial -> trial.parameters().containsKey(parameter.title()))
        .toList();
  }

  private String kind(TrialRecord trial) {
    if (trial.number() == ranked.get(ranked.size() - 1).number()) {
      return "best";
    }
    if (!Judge.isFeasible(goal, trial)) {
      return "infeasible";
    }
    return trial.state() == TrialState.EARLY_STOPPED ? "stopped" : "trial";
  }

  private String tip(TrialRecord trial) {
    return "Trial " + trial.number() + ": " + Text.number(trial.objective(goal));
  }
}
