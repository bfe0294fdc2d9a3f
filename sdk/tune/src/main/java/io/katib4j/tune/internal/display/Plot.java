package io.katib4j.tune.internal.display;

import static java.util.stream.Collectors.joining;

import java.util.List;

/** One SVG chart with two axes. The style sheet colours its marks by their classes. */
final class Plot {
  private static final int LEFT = 62;
  private static final int RIGHT = 22;
  private static final int TOP = 28;
  private static final int BOTTOM = 44;
  private static final int INSET = 8;

  private final Markup out;
  private final Scale x;
  private final Scale y;
  private final int width;
  private final int height;

  /** Opens the chart and draws its axes. */
  Plot(Markup out, Scale x, Scale y, int width, int height) {
    this.out = out;
    this.x = x;
    this.y = y;
    this.width = width;
    this.height = height;
    out.open(
        "svg",
        "viewBox",
        "0 0 " + width + " " + height,
        "role",
        "img",
        "aria-label",
        y.caption() + " against " + x.caption());
    y.ticks()
        .forEach(
            (value, label) -> {
              out.add(
                  "path",
                  "",
                  "class",
                  "grid",
                  "d",
                  "M" + LEFT + " " + top(value) + "H" + (width - RIGHT));
              out.add("text", label, "x", LEFT - 6, "y", top(value), "dy", 4, "text-anchor", "end");
            });
    x.ticks()
        .forEach(
            (value, label) -> {
              out.add(
                  "path",
                  "",
                  "class",
                  "grid",
                  "d",
                  "M" + left(value) + " " + TOP + "V" + (height - BOTTOM));
              out.add(
                  "text",
                  label,
                  "x",
                  left(value),
                  "y",
                  height - BOTTOM + 16,
                  "text-anchor",
                  "middle");
            });
    out.add(
        "text",
        x.caption(),
        "class",
        "title",
        "x",
        (LEFT + width - RIGHT) / 2,
        "y",
        height - 8,
        "text-anchor",
        "middle");
    out.add("text", y.caption(), "class", "title", "x", 8, "y", 16);
  }

  static String round(double pixels) {
    return Double.toString(Math.rint(10 * pixels) / 10);
  }

  /** Draws a dot, or a cross for a stopped trial, so that colour is not the only sign. */
  void mark(double atX, double atY, String kind, String tip) {
    if (Double.isFinite(atX + atY)) {
      out.open(
              "path",
              "class",
              "mark " + kind,
              "d",
              "M"
                  + left(atX)
                  + " "
                  + top(atY)
                  + (kind.equals("stopped") ? "m-3-3l6 6m0-6l-6 6" : "h0"))
          .add("title", tip)
          .close();
    }
  }

  /** Draws a line through pairs of x and y. */
  void line(List<double[]> points, String kind, String tip) {
    out.open(
            "polyline",
            "class",
            kind,
            "points",
            points.stream()
                .map(point -> left(point[0]) + "," + top(point[1]))
                .collect(joining(" ")))
        .add("title", tip)
        .close();
  }

  void finish() {
    out.close();
  }

  private String left(double value) {
    return round(LEFT + INSET + x.place(value) * (width - LEFT - RIGHT - 2 * INSET));
  }

  private String top(double value) {
    return round(height - BOTTOM - INSET - y.place(value) * (height - TOP - BOTTOM - 2 * INSET));
  }
}
