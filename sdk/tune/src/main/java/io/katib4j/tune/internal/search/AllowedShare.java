package io.katib4j.tune.internal.search;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Rules;
import io.katib4j.tune.internal.spec.Study;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** How much of a space its rules leave. */
final class AllowedShare {
  /** A space of more points is sampled, and then counts as endless. */
  static final long MAX_COUNTED = 100_000;

  /** In such a space, a point must be found in about this many draws. */
  static final int RAREST = 1_000;

  private static final int ENOUGH_HITS = 20;

  /** Progress asks several times a second. */
  private static final Cache<List<?>, Long> KNOWN =
      CacheBuilder.newBuilder().maximumSize(32).build();

  private AllowedShare() {}

  /** Returns the number of points that meet the rules: 0 if too few do, or Long.MAX_VALUE. */
  static long points(Study study, List<Dimension> searched) {
    if (study.protocol().rules().isEmpty()) {
      return Dimension.points(searched);
    }
    return KNOWN
        .asMap()
        .computeIfAbsent(
            List.of(searched, study.constants(), study.protocol().rules()),
            key -> count(new Space(searched, false), new Rules(study)));
  }

  private static long count(Space space, Rules rules) {
    Predicate<double[]> holds = point -> rules.brokenBy(space.decode(point)) == null;
    if (space.points() <= MAX_COUNTED) {
      return LongStream.range(0, space.points()).mapToObj(space::pointAt).filter(holds).count();
    }
    RandomGenerator random = new SplittableRandom(0);
    long hits =
        Stream.generate(() -> space.randomPoint(random))
            .limit((long) ENOUGH_HITS * RAREST)
            .filter(holds)
            .limit(ENOUGH_HITS)
            .count();
    return hits == ENOUGH_HITS ? Long.MAX_VALUE : 0;
  }
}
