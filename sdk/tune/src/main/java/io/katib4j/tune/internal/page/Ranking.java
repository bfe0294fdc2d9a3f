package io.katib4j.tune.internal.page;

import io.katib4j.tune.internal.display.Markup;
import io.katib4j.tune.internal.display.Verdict;
import io.katib4j.tune.internal.engine.Interval;
import io.katib4j.tune.internal.engine.Leaderboard;
import io.katib4j.tune.internal.engine.RankedPoint;
import io.katib4j.tune.internal.run.Text;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** The leading points, the baseline and the other ties, each as its interval on one scale. */
final class Ranking {
  private static final int LEADERS = 10;
  private static final int MORE_TIES = 100;

  private final Markup out;
  private final Leaderboard board;
  private final List<RankedPoint> leaders;
  private final List<RankedPoint> otherTies;
  private final Scale scale;

  Ranking(Markup out, Standings standings) {
    this.out = out;
    this.board = standings.board;
    this.leaders =
        Stream.concat(board.ranking().stream().limit(LEADERS), Stream.ofNullable(board.baseline()))
            .distinct()
            .toList();
    this.otherTies = Verdict.tied(board).stream().filter(each -> !leaders.contains(each)).toList();
    this.scale =
        Scale.of(
            standings.goal.metric(),
            Range.of(
                Stream.concat(leaders.stream(), otherTies.stream().limit(MORE_TIES))
                    .map(board::interval)
                    .flatMapToDouble(each -> DoubleStream.of(each.low(), each.high()))));
  }

  void write() {
    out.open("section", "data-section", "ranking").add("h2", "Ranking");
    if (leaders.size() < board.all().size()) {
      out.add(
          "p",
          "These are "
              + leaders.size()
              + " of "
              + board.all().size()
              + " points. The table of trials has all their estimates.",
          "class",
          "note");
    }
    list(leaders);
    if (!otherTies.isEmpty()) {
      String cut =
          otherTies.size() > MORE_TIES ? ", of which these are the first " + MORE_TIES : "";
      out.open("details").add("summary", otherTies.size() + " more tied with the best" + cut);
      list(otherTies.stream().limit(MORE_TIES).toList());
      out.close();
    }
    out.close();
  }

  private void list(List<RankedPoint> points) {
    out.open("ol", "class", "ranking");
    for (RankedPoint point : points) {
      Interval interval = board.interval(point);
      int trial = point.typical().number();
      boolean baseline = point.equals(board.baseline());
      String style = baseline ? "baseline" : board.isTied(point) ? "trial" : "stopped";
      out.open("li", "class", point.equals(board.first()) ? "best" : style, "data-trial", trial)
          .open("span")
          .add("button", "Trial " + trial)
          .text(", " + (point.isFeasible() ? Verdict.standing(board, point) : "ruled out"))
          .text(baseline ? ", baseline" : "")
          .close()
          .add("span", Text.parameters(point.typical()))
          .open("span", "class", "interval")
          .add(
              "span",
              "",
              "style",
              "left:"
                  + Plot.percent(scale.place(interval.low()))
                  + ";right:"
                  + Plot.percent(1 - scale.place(interval.high())))
          .add("i", "", "style", "left:" + Plot.percent(scale.place(interval.mean())))
          .close()
          .add("span", Verdict.estimate(board, point))
          .close();
    }
    out.close();
  }
}
