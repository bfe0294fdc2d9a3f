package io.katib4j.tune.internal.page;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.analysis.Importance;
import io.katib4j.tune.internal.analysis.Insights;
import io.katib4j.tune.internal.display.Markup;
import io.katib4j.tune.internal.display.Verdict;
import io.katib4j.tune.internal.engine.Leaderboard;
import io.katib4j.tune.internal.engine.RankedPoint;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.spec.Goal;
import java.util.List;
import java.util.stream.Stream;

/** The top of the page: how it ended, the winner, how sure that is, and what to change. */
final class Summary {
  private final Markup out;
  private final Standings standings;
  private final Snapshot snapshot;
  private final Goal goal;
  private final Leaderboard board;

  Summary(Markup out, Standings standings) {
    this.out = out;
    this.standings = standings;
    this.snapshot = standings.snapshot;
    this.goal = standings.goal;
    this.board = standings.board;
  }

  void write(Importance importance) {
    out.add("h1", snapshot.study().name()).add("p", counts(), "class", "note");
    snapshot.notes().forEach(note -> out.add("p", note, "class", "failed"));
    RankedPoint first = board.first();
    if (first == null) {
      out.add("p", Text.noBest(goal) + ".");
    } else {
      winner(first);
      Verdict.of(snapshot, board).forEach(sentence -> out.add("p", sentence));
    }
    name(standings.front.stream(), "On the Pareto front: ");
    for (Goal.Constraint constraint : goal.constraints()) {
      name(
          board.all().stream()
              .filter(each -> Verdict.broken(goal, each).contains(constraint))
              .map(RankedPoint::typical),
          (board.isNoisy() ? "Estimated to break " : "Breaking ")
              + Text.constraints(List.of(constraint))
              + ": ");
    }
    List<String> insights = Insights.of(snapshot, importance);
    if (!insights.isEmpty()) {
      out.open("ul", "id", "insights");
      insights.forEach(insight -> out.add("li", insight));
      out.close();
    }
    if (first != null && board.isNoisy()) {
      new Ranking(out, standings).write();
    }
  }

  private String counts() {
    long saved = snapshot.stepsSaved();
    return snapshot.state()
        + ". Algorithm: "
        + snapshot.study().algorithm().name()
        + ". Trials: "
        + snapshot.trials().size()
        + ", of which "
        + snapshot.count(TrialState.EARLY_STOPPED)
        + " stopped early and "
        + snapshot.count(TrialState.FAILED)
        + " failed."
        + (saved == 0 ? "" : " " + Text.stepsSaved(saved))
        + snapshot.message().lines().findFirst().map(line -> " " + line).orElse("");
  }

  private void winner(RankedPoint first) {
    TrialRecord trial = first.typical();
    Long step = trial.step();
    out.add("h2", "Best: trial " + trial.number()).open("dl", "id", "best");
    for (Goal.Aim aim : goal.aims()) {
      boolean leads = aim.metric().equals(goal.metric());
      out.open("div")
          .add(
              "dt",
              aim.metric()
                  + (aim.maximize() ? " (maximized)" : " (minimized)")
                  + (board.isNoisy() ? ", adjusted estimate" : "")
                  + (leads && !board.isNoisy() && first.runs() == 1 && step != null && step > 1
                      ? ", at step " + step
                      : ""))
          .add(
              "dd",
              leads
                  ? Verdict.estimate(board, first)
                  : Text.number(first.summary().judged(goal, aim.metric())),
              "class",
              "best")
          .close();
    }
    trial
        .parameters()
        .forEach((name, value) -> out.open("div").add("dt", name).add("dd", value).close());
    out.close().add("div", "", "data-copy", trial.number());
  }

  private void name(Stream<TrialRecord> trials, String lead) {
    List<Integer> numbers = trials.map(TrialRecord::number).sorted().toList();
    if (!numbers.isEmpty()) {
      out.add("p", lead + Verdict.trials(numbers) + ".");
    }
  }
}
