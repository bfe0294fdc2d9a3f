package io.katib4j.tune.internal.page;

import static java.util.stream.Collectors.joining;

import io.katib4j.tune.internal.display.Markup;
import io.katib4j.tune.internal.spec.Goal;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * One chart with two axes. All in it is placed in percent, so it fits any width while text and
 * marks keep their size. Each item also carries its values, from which a zoom places it again.
 */
final class Plot {
  /** How many heights outside a line may go. Browsers drop what lies very far out. */
  private static final int FAR = 20;

  private final Scale x;
  private final Scale y;
  private final List<List<Point>> limits = new ArrayList<>();
  private final List<Item> lines = new ArrayList<>();
  private final List<Item> marks = new ArrayList<>();

  /** A point with no x is of an inactive parameter, and one with no y of a failed trial. */
  record Point(double x, double y) {}

  private record Item(List<Point> points, String kind, List<Object> attributes) {}

  Plot(Scale x, Scale y) {
    this.x = x;
    this.y = y;
  }

  /** Adds a mark, whose shape and colour the style sheet takes from its kind. */
  void mark(Point at, String kind, Object... attributes) {
    marks.add(new Item(List.of(at), kind, List.of(attributes)));
  }

  void line(List<Point> points, String kind, Object... attributes) {
    lines.add(new Item(points, kind, List.of(attributes)));
  }

  /** Shades the values that a constraint forbids, along the x axis or else the y axis. */
  void forbid(Goal.Constraint constraint, boolean alongX) {
    double end = Double.POSITIVE_INFINITY;
    double from = constraint.atMost() ? constraint.bound() : -end;
    double to = constraint.atMost() ? end : constraint.bound();
    limits.add(
        alongX
            ? List.of(new Point(from, -end), new Point(to, end))
            : List.of(new Point(-end, from), new Point(end, to)));
  }

  /**
   * Writes the chart.
   *
   * @param keys the metrics that share the y axis, or none if the axis's title says all
   */
  void write(Markup out, String kind, List<String> keys) {
    boolean failed = points(marks).anyMatch(at -> Double.isNaN(at.y));
    boolean inactive = points(marks).anyMatch(at -> Double.isNaN(at.x));
    String classes = "plot " + kind + (failed ? " no-y" : "") + (inactive ? " no-x" : "");
    out.open("figure", "class", classes, "data-x", x.describe(), "data-y", y.describe());
    caption(out, keys, kind.equals("trade"));
    out.open("div", "class", "area", "role", "img", "aria-label", y.title() + " by " + x.title());
    for (List<Point> corners : limits) {
      String inset =
          Stream.of(
                  1 - y.place(corners.get(1).y),
                  1 - x.place(corners.get(1).x),
                  y.place(corners.get(0).y),
                  x.place(corners.get(0).x))
              .map(Plot::percent)
              .collect(joining(" "));
      out.add("div", "", "class", "limit", "data-at", values(corners), "style", "inset:" + inset);
    }
    ticks(out, x, true);
    ticks(out, y, false);
    if (failed) {
      out.add("span", "failed", "class", "lane y");
    }
    if (inactive) {
      out.add("span", "inactive", "class", "lane x");
    }
    openLines(out);
    for (Item line : lines) {
      String points =
          line.points.stream()
              .map(at -> vertex(x.place(at.x), y.place(at.y)))
              .collect(joining(" "));
      item(out, "polyline", line, "points", points);
    }
    out.close();
    for (Item mark : marks) {
      Point at = mark.points.get(0);
      String left = Double.isNaN(at.x) ? "var(--no-x)" : percent(x.place(at.x));
      String top = Double.isNaN(at.y) ? "var(--no-y)" : percent(1 - y.place(at.y));
      String style = "left:" + left + ";top:" + top;
      if (side(at).isEmpty()) {
        item(out, "i", mark, "style", style);
      } else {
        item(out, "i", mark, "style", style, "data-off", side(at));
      }
    }
    out.close().add("div", x.title(), "class", "title x" + (x.log() ? " log" : "")).close();
  }

  private void caption(Markup out, List<String> keys, boolean bothAxes) {
    out.open("figcaption").open("span", "class", "title y" + (y.log() ? " log" : ""));
    if (keys.size() < 2) {
      out.text(y.title());
    } else {
      for (int i = 0; i < keys.size(); i++) {
        out.add("button", keys.get(i), "class", "key m" + i, "aria-pressed", i == 0);
      }
    }
    long beyond =
        points(marks.stream().filter(mark -> !mark.kind.contains("kin")).toList())
            .map(this::side)
            .filter(side -> bothAxes ? !side.isEmpty() : side.equals("up") || side.equals("down"))
            .count();
    out.close().add("span", beyond == 0 ? "" : beyond + " beyond", "class", "beyond").close();
  }

  /** Returns the edge beyond which a point lies, or nothing. */
  private String side(Point at) {
    double across = x.place(at.x);
    return across < 0 ? "left" : across > 1 ? "right" : side(y.place(at.y));
  }

  static String side(double height) {
    return height < 0 ? "down" : height > 1 ? "up" : "";
  }

  static void ticks(Markup out, Scale scale, boolean across) {
    var ticks = scale.ticks();
    out.open("div", "class", across ? "ticks x" : "ticks y", "style", "--count:" + ticks.size());
    ticks.forEach(
        (value, label) ->
            out.open("div", "style", (across ? "left:" : "bottom:") + percent(scale.place(value)))
                .add("span", label)
                .close());
    out.close();
  }

  static void openLines(Markup out) {
    out.open("svg", "viewBox", "0 0 1000 1000", "preserveAspectRatio", "none");
  }

  static String vertex(double across, double height) {
    return Math.round(1000 * Math.max(-FAR, Math.min(FAR, across)))
        + ","
        + Math.round(1000 * Math.max(-FAR, Math.min(FAR, 1 - height)));
  }

  static String percent(double place) {
    return Math.round(1000 * Math.max(0, Math.min(1, place))) / 10.0 + "%";
  }

  private static void item(Markup out, String tag, Item item, Object... placed) {
    Object[] own = {"class", item.kind, "data-at", values(item.points)};
    out.add(
        tag, "", Stream.of(own, placed, item.attributes.toArray()).flatMap(Stream::of).toArray());
  }

  private static String values(List<Point> points) {
    return points.stream()
        .map(at -> Scale.write(at.x, 8) + "," + Scale.write(at.y, 8))
        .collect(joining(" "));
  }

  private static Stream<Point> points(List<Item> items) {
    return items.stream().flatMap(item -> item.points.stream());
  }
}
