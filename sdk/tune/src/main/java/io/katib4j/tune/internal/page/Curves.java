package io.katib4j.tune.internal.page;

import static java.util.Comparator.comparingDouble;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.Lists;
import io.katib4j.KatibException;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.display.Markup;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.page.Plot.Point;
import io.katib4j.tune.internal.run.Text;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The curves of every reported metric. Those that differ only in their data, as {@code loss} and
 * {@code train_loss} do, are kin and share a chart, where overfitting shows as a gap.
 */
final class Curves {
  private static final int MAX_TRIALS = 100;
  private static final int MAX_METRICS = 40;
  private static final int MAX_KIN = 4;
  static final int MAX_POINTS = 200;
  private static final int MAX_ALL_POINTS = 50_000;
  private static final Pattern WORD_BREAK =
      Pattern.compile("[^\\p{L}\\p{N}]+|(?<=\\p{Ll})(?=\\p{Lu})");
  private static final Pattern DATA =
      Pattern.compile("train(ing)?|val(id(ation)?)?|test|eval|dev|holdout");

  private final Standings standings;

  /** Each metric's curves, by trial number. The objective comes first. */
  private final Map<String, Map<Integer, Curve>> curves = new LinkedHashMap<>();

  private final List<TrialRecord> trials = new ArrayList<>();
  private final Set<String> leftOut = new TreeSet<>();
  private final List<String> notes = new ArrayList<>();
  private String failure = "";

  /**
   * One trial's points of one metric.
   *
   * @param steps its highest step
   * @param reports how many points it had before it was thinned
   */
  private record Curve(long steps, int reports, List<Point> points) {
    boolean isFlat() {
      return points.stream().allMatch(point -> point.y() == points.get(0).y());
    }
  }

  Curves(Standings standings, Function<TrialRecord, Map<String, List<MetricPoint>>> histories) {
    this.standings = standings;
    standings.goal.tracked().forEach(name -> curves.put(name, new LinkedHashMap<>()));
    List<TrialRecord> others =
        standings.snapshot.trials().stream()
            .filter(each -> each.state() == TrialState.FAILED || each.state() == TrialState.RUNNING)
            .toList();
    int room = Math.max(MAX_TRIALS / 5, MAX_TRIALS - standings.ranked.size());
    // One that failed before it reported has no curve, and leaves its place to another.
    List<TrialRecord> spare =
        Stream.concat(
                others.stream().filter(each -> each.state() == TrialState.RUNNING),
                standings.sample(others, room).stream())
            .distinct()
            .limit(room)
            .toList();
    try {
      spare.forEach(trial -> read(trial, histories));
      List<TrialRecord> last = List.copyOf(trials);
      standings
          .choose(MAX_TRIALS - last.size(), List.of())
          .forEach(trial -> read(trial, histories));
      Collections.rotate(trials, -last.size());
    } catch (KatibException e) {
      failure = String.valueOf(e.getMessage());
    }
    curves.values().removeIf(all -> all.values().stream().allMatch(curve -> curve.reports < 2));
    List<String> flat =
        curves.keySet().stream()
            .filter(name -> of(name).values().stream().allMatch(Curve::isFlat))
            .toList();
    flat.forEach(curves::remove);
    trials.removeIf(
        trial -> curves.values().stream().noneMatch(all -> all.containsKey(trial.number())));
    int all = standings.ranked.size() + others.size();
    if (!flat.isEmpty()) {
      notes.add(
          "These never change within a trial, and have no curves: "
              + Text.line(String.join(", ", flat), 200)
              + ".");
    }
    if (!failure.isEmpty()) {
      notes.add((isEmpty() ? "There are no curves. " : "Some curves are missing. ") + failure);
    } else if (isEmpty() && flat.isEmpty()) {
      notes.add("No trial reported a metric more than once, so no curves are drawn.");
    } else if (!isEmpty() && trials.size() < all) {
      notes.add(
          "The curves show "
              + trials.size()
              + " of "
              + all
              + (all > MAX_TRIALS
                  ? " trials: the best, and an even choice of the rest."
                  : " trials. The others reported none."));
    }
    if (!leftOut.isEmpty()) {
      notes.add(
          "There is no room for the curves of " + Text.line(String.join(", ", leftOut), 200) + ".");
    }
  }

  boolean isEmpty() {
    return curves.isEmpty();
  }

  /** Returns the metrics of each chart. */
  List<List<String>> charts() {
    return curves.keySet().stream()
        .collect(groupingBy(Curves::family, LinkedHashMap::new, toList()))
        .values()
        .stream()
        .flatMap(kin -> Lists.partition(kin, MAX_KIN).stream())
        .toList();
  }

  void notes(Markup out) {
    if (!isEmpty()) {
      out.add(
          "p",
          "A dot marks the step that a trial's objective is taken from, or else its last.",
          "class",
          "note");
    }
    notes.forEach(note -> out.add("p", note, "class", "note"));
  }

  void chart(Markup out, List<String> kin) {
    Map<Integer, Curve> leads = of(kin.get(0));
    DoubleSummaryStatistics steps =
        trials.stream()
            .flatMap(trial -> kin.stream().flatMap(name -> line(trial, name, leads).stream()))
            .mapToDouble(Point::x)
            .summaryStatistics();
    Plot plot =
        new Plot(
            Scale.counting(
                "step", Math.min(1, Math.floor(steps.getMin())), Math.ceil(steps.getMax())),
            Scale.of(kin.get(0), range(kin)));
    int room = MAX_ALL_POINTS / curves.values().stream().mapToInt(Map::size).sum();
    for (TrialRecord trial : Lists.reverse(trials)) {
      for (int i = 0; i < kin.size(); i++) {
        List<Point> points = thin(line(trial, kin.get(i), leads), Math.max(10, room));
        if (!points.isEmpty()) {
          String kind = standings.kind(trial).style + " m" + i + (i == 0 ? "" : " kin");
          plot.line(points, kind, "data-trial", trial.number());
          plot.mark(counted(trial, points), kind, "data-trial", trial.number());
        }
      }
    }
    out.open("div");
    plot.write(out, "curves", kin);
    if (kin.size() > 1) {
      boolean stretched =
          kin.stream()
              .flatMap(name -> of(name).entrySet().stream())
              .anyMatch(each -> pace(each.getValue(), leads.get(each.getKey())) != 1);
      out.open("p", "class", "note")
          .text("The lines of ")
          .add("span", String.join(" and ", kin.subList(1, kin.size())), "class", "broken")
          .text(
              " are of the best trial, and of one that you follow."
                  + (stretched ? " They have other steps, and are fitted to these." : ""))
          .close();
    }
    out.close();
  }

  private void read(
      TrialRecord trial, Function<TrialRecord, Map<String, List<MetricPoint>>> histories) {
    Map<String, List<MetricPoint>> all = histories.apply(trial);
    all.forEach((name, history) -> keep(trial, name, history));
    if (all.values().stream()
        .anyMatch(history -> history.size() > (trial.state() == TrialState.FAILED ? 1 : 0))) {
      trials.add(trial);
    }
  }

  /**
   * Returns a line's point at the step of the trial's objective. Earlier formats have no such step.
   */
  private Point counted(TrialRecord trial, List<Point> line) {
    Curve objective = of(standings.goal.metric()).get(trial.number());
    Long known = trial.step();
    double step =
        known != null
            ? (double) known
            : Stream.ofNullable(objective)
                .flatMap(curve -> curve.points.stream())
                .filter(point -> point.y() == standings.value(trial))
                .mapToDouble(Point::x)
                .findFirst()
                .orElse(line.get(line.size() - 1).x());
    return Collections.min(line, comparingDouble(point -> Math.abs(point.x() - step)));
  }

  private void keep(TrialRecord trial, String name, List<MetricPoint> history) {
    if (name.startsWith(TrialMarks.PREFIX)) {
      return;
    }
    if (!curves.containsKey(name) && curves.size() >= MAX_METRICS) {
      leftOut.add(name);
      return;
    }
    List<Point> points =
        history.stream().map(point -> new Point((double) point.step(), point.value())).toList();
    if (!points.isEmpty()) {
      curves
          .computeIfAbsent(name, key -> new LinkedHashMap<>())
          .put(
              trial.number(),
              new Curve(
                  history.stream().mapToLong(MetricPoint::step).max().orElseThrow(),
                  history.size(),
                  thin(points, MAX_POINTS)));
    }
  }

  /** Spans the competitive trials' curves after their steep start, and where the leaders are. */
  private Range range(List<String> kin) {
    List<TrialRecord> good = trials.stream().filter(this::isCompetitive).toList();
    Range range = Range.EMPTY;
    for (String name : kin) {
      Range own = Range.bulk(settled(name, good).mapToDouble(Point::y));
      if (own.equals(Range.EMPTY)) {
        own = Range.bulk(settled(name, trials).mapToDouble(Point::y));
      }
      range = range.and(own);
    }
    return kin.contains(standings.goal.metric())
        ? range.and(Range.of(good.stream().filter(this::leads).mapToDouble(this::reached)))
        : range;
  }

  private boolean leads(TrialRecord trial) {
    return trial.state() == TrialState.RUNNING || standings.kind(trial) == Standings.Kind.BEST;
  }

  /** A running trial may be ahead of all that have ended. */
  private boolean isCompetitive(TrialRecord trial) {
    Range ended = standings.competitive;
    return !ended.equals(Range.EMPTY)
        && (standings.goal.maximize()
            ? reached(trial) >= ended.low()
            : reached(trial) <= ended.high());
  }

  /** Returns a trial's objective, or its latest value of that metric if it still runs. */
  private double reached(TrialRecord trial) {
    Curve curve = of(standings.goal.metric()).get(trial.number());
    return trial.state() == TrialState.RUNNING && curve != null
        ? curve.points.get(curve.points.size() - 1).y()
        : standings.value(trial);
  }

  private Stream<Point> settled(String name, List<TrialRecord> among) {
    return among.stream()
        .flatMap(trial -> Stream.ofNullable(of(name).get(trial.number())))
        .flatMap(
            curve -> curve.points.stream().filter(point -> point.x() > 0.2 * (double) curve.steps));
  }

  private List<Point> line(TrialRecord trial, String name, Map<Integer, Curve> leads) {
    Curve curve = of(name).get(trial.number());
    if (curve == null) {
      return List.of();
    }
    double pace = pace(curve, leads.get(trial.number()));
    return curve.points.stream().map(point -> new Point(pace * point.x(), point.y())).toList();
  }

  /** A metric of each batch spans the same training as its kin of each epoch. */
  private static double pace(Curve curve, @Nullable Curve lead) {
    // Two that end within a report of each other have the same steps.
    return lead == null
            || lead.reports < 2
            || Math.abs(lead.steps - curve.steps)
                <= Math.max(1, Math.max(lead.steps / lead.reports, curve.steps / curve.reports))
        ? 1
        : (double) lead.steps / (double) Math.max(1, curve.steps);
  }

  private Map<Integer, Curve> of(String name) {
    return curves.getOrDefault(name, Map.of());
  }

  /** Keeps at most {@code most} points, among them the first, last, lowest and highest. */
  static List<Point> thin(List<Point> points, int most) {
    if (points.size() <= most) {
      return points;
    }
    Comparator<Point> height = comparingDouble(Point::y);
    return Stream.concat(
            Standings.spread(points, most - 2).stream(),
            Stream.of(Collections.min(points, height), Collections.max(points, height)))
        .distinct()
        .sorted(comparingDouble(Point::x))
        .toList();
  }

  /** Returns a metric's name without the words that say which data it is of. */
  static String family(String name) {
    return WORD_BREAK
        .splitAsStream(name)
        .map(word -> word.toLowerCase(Locale.ROOT))
        .filter(word -> !word.isEmpty() && !DATA.matcher(word).matches())
        .collect(joining(" "));
  }
}
