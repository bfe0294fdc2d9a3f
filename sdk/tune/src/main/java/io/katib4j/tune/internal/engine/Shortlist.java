package io.katib4j.tune.internal.engine;

import com.google.common.collect.Comparators;
import io.katib4j.tune.internal.search.Neighbours;
import io.katib4j.tune.internal.spec.Study;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The verdict that a {@link RepeatAllocator} goes by. A long search cannot rank all points before
 * each trial. So it does that at ever rarer counts of trials, and between them ranks only the
 * leaders and the best newcomers. The counts are fixed, so a resumed search has the same list.
 */
final class Shortlist {
  /** Up to so many trials, all points are ranked each time. */
  private static final int FIRST_COUNT = 128;

  private static final int GROWTH_DIVISOR = 12;
  private static final int LEADERS = 48;
  private static final int NEWCOMERS = 8;

  private final Study study;
  private final Repeats repeats;
  private final Map<String, Neighbours> neighbours = new HashMap<>();
  private int rankedAt;
  private List<PointTrials> sample = List.of();
  private List<Map<String, String>> leaders = List.of();
  private @Nullable Leaderboard board;

  Shortlist(Study study, Repeats repeats) {
    this.study = study;
    this.repeats = repeats;
  }

  void changed() {
    board = null;
  }

  Leaderboard board() {
    if (board == null) {
      int trials = repeats.points() + repeats.count();
      board = trials <= FIRST_COUNT ? rank(Integer.MAX_VALUE) : shortened(trials);
    }
    return board;
  }

  private Leaderboard rank(int upToNumber) {
    List<PointTrials> points = repeats.pointsUpTo(upToNumber);
    sample = Leaderboard.sample(study, points);
    return new Leaderboard(study, points, sample, this::neighbours);
  }

  private Leaderboard shortened(int trials) {
    int count = FIRST_COUNT;
    while (count + count / GROWTH_DIVISOR <= trials) {
      count += count / GROWTH_DIVISOR;
    }
    if (count != rankedAt) {
      Leaderboard whole = rank(count);
      List<RankedPoint> sound =
          whole.all().stream().filter(each -> each.doubt() == RankedPoint.Doubt.NONE).toList();
      // Repeated points tell the noise, and which neighbourhoods fail.
      List<RankedPoint> repeated =
          whole.all().stream().filter(each -> each.trials().size() > 1).toList();
      List<RankedPoint> failing = repeated.stream().filter(each -> each.failures() > 0).toList();
      leaders =
          Stream.of(
                  whole.all(),
                  sound,
                  repeated,
                  failing,
                  Stream.ofNullable(whole.baseline()).toList())
              .flatMap(each -> each.stream().limit(LEADERS))
              .map(RankedPoint::parameters)
              .toList();
      rankedAt = count;
    }
    Stream<Map<String, String>> newcomers =
        repeats.firstRunsAfter(count).stream()
            .collect(Comparators.least(NEWCOMERS, Judge.order(study.goal())))
            .stream()
            .map(TrialRecord::parameters);
    List<PointTrials> points =
        Stream.concat(leaders.stream(), newcomers)
            .distinct()
            .map(repeats::point)
            .sorted(Comparator.comparingInt(each -> each.trials.get(0).number()))
            .toList();
    return new Leaderboard(study, points, sample, this::neighbours);
  }

  private Neighbours neighbours(String metric) {
    return neighbours.computeIfAbsent(metric, key -> new Neighbours(study));
  }
}
