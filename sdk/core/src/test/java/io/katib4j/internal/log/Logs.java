package io.katib4j.internal.log;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Points as short text. */
public final class Logs {
  private Logs() {}

  /** Adds reports such as {@code loss@3=0.5}, or {@code loss=0.5} for one with no step. */
  public static Journal report(Journal journal, String reports) throws IOException {
    for (String each : reports.split(" ", -1)) {
      String[] parts = each.split("[@=]", -1);
      long step = parts.length == 3 ? Long.parseLong(parts[1]) : Journal.counted(1);
      journal.add(
          parts[0],
          step,
          1,
          Points.DOUBLE,
          Double.doubleToRawLongBits(Double.parseDouble(parts[parts.length - 1])));
    }
    return journal;
  }

  public static List<Point> points(Bytes log) throws IOException {
    List<Point> points = new ArrayList<>();
    PointLog.read(log, points::add);
    return points;
  }

  /** Returns every point as {@code name@step=value}, with whole values. */
  public static String text(Bytes log) throws IOException {
    return points(log).stream()
        .map(point -> point.name + "@" + point.step + "=" + (long) point.value())
        .collect(Collectors.joining(" "));
  }
}
