package io.katib4j.internal.trial;

import java.util.Random;

/** Which repeat of its point a trial is, and the seed that all trials of that repeat share. */
public final class RepeatSeed {
  /** The experiment's seed. */
  public static final String SEED_VARIABLE = "KATIB4J_EXPERIMENT_SEED";

  public static final String REPEAT_VARIABLE = "KATIB4J_REPEAT";

  public final int repeat;
  public final long seed;

  private RepeatSeed(int repeat, long seed) {
    this.repeat = repeat;
    this.seed = seed;
  }

  /** The seed fits an int and is not negative, so that any library takes it. */
  public static RepeatSeed of(long experimentSeed, int repeat) {
    return new RepeatSeed(
        repeat,
        new Random(new Random(experimentSeed).nextLong() + repeat * 0x9E3779B97F4A7C15L).nextInt()
            >>> 1);
  }
}
