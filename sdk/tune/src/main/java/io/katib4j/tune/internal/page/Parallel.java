package io.katib4j.tune.internal.page;

import io.katib4j.tune.internal.display.Markup;
import io.katib4j.tune.internal.engine.TrialRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** Each trial as a line through its parameters to its objective. */
final class Parallel {
  /** The height of the lane below the axes, where inactive parameters and failed trials go. */
  private static final double LANE = -0.1;

  private final Standings standings;
  private final List<Scale> axes;

  Parallel(Standings standings) {
    this.standings = standings;
    this.axes = new ArrayList<>(standings.parameters);
    axes.add(standings.objective);
  }

  void write(Markup out) {
    int last = axes.size() - 1;
    out.open("div", "class", "sideways")
        .open("figure", "class", "parallel", "style", "--axes:" + axes.size())
        .open("div", "class", "area", "role", "img", "aria-label", "Each trial as a line");
    Plot.openLines(out);
    List<TrialRecord> drawn =
        standings.drawn.stream().filter(each -> !standings.isFurtherRun(each)).toList();
    int unranked = (int) drawn.stream().filter(each -> Double.isNaN(height(each, last))).count();
    for (int rank = 0; rank < drawn.size(); rank++) {
      double share = (rank + 1.0 - unranked) / (drawn.size() - unranked);
      double strength =
          rank < unranked
              ? Math.min(0.55, 5.0 / unranked)
              : Math.min(0.14, 20.0 / drawn.size())
                  + 0.8 * Math.pow(share, Math.max(3, drawn.size() / 15.0));
      line(out, drawn.get(rank), strength);
    }
    out.close();
    for (int i = 0; i <= last; i++) {
      axis(out, i);
    }
    out.close().close().close();
    if (!standings.ranked.isEmpty()) {
      out.add("p", "Stronger lines are better trials.", "class", "note");
    }
  }

  private void line(Markup out, TrialRecord trial, double strength) {
    StringJoiner points = new StringJoiner(" ");
    for (int i = 0; i < axes.size(); i++) {
      double height = height(trial, i);
      points.add(
          Plot.vertex(across(i), Double.isNaN(height) ? LANE : Math.max(0, Math.min(1, height))));
    }
    out.add(
        "polyline",
        "",
        "class",
        standings.kind(trial).style,
        "data-trial",
        trial.number(),
        "points",
        points,
        "stroke-opacity",
        Scale.write(strength, 2));
  }

  private void axis(Markup out, int index) {
    Scale scale = axes.get(index);
    out.open("div", "class", "axis", "style", "left:" + Plot.percent(across(index)));
    out.add("div", scale.title(), "class", scale.log() ? "title log" : "title");
    if (index < axes.size() - 1 || !standings.ranked.isEmpty()) {
      Plot.ticks(out, scale, false);
    }
    List<Double> heights = standings.drawn.stream().map(trial -> height(trial, index)).toList();
    if (heights.contains(Double.NaN)) {
      out.add("span", index == axes.size() - 1 ? "failed" : "inactive", "class", "lane");
    }
    heights.stream()
        .map(Plot::side)
        .filter(side -> !side.isEmpty())
        .distinct()
        .forEach(side -> out.add("i", "", "class", "trial", "data-off", side));
    out.close();
  }

  private double across(int index) {
    return index / Math.max(1.0, axes.size() - 1);
  }

  private double height(TrialRecord trial, int index) {
    Scale scale = axes.get(index);
    return scale.place(
        index < axes.size() - 1
            ? scale.valueOf(trial)
            : Double.isNaN(standings.value(trial))
                ? Double.NaN
                : standings.shown(trial, standings.goal.metric()));
  }
}
