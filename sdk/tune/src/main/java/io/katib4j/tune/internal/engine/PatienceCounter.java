package io.katib4j.tune.internal.engine;

import io.katib4j.tune.internal.search.Result;
import io.katib4j.tune.internal.spec.Goal;
import java.util.Arrays;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;

/** Counts the points that have ended since the last gain, in the order of their numbers. */
final class PatienceCounter {
  private final Goal goal;
  private final NavigableSet<Integer> ended = new TreeSet<>();

  /** The losses of the front, by trial. With one objective that is the best alone. */
  private final NavigableMap<Integer, double[]> front = new TreeMap<>();

  PatienceCounter(Goal goal) {
    this.goal = goal;
  }

  /** Takes a trial that has ended, in any order. */
  void add(TrialRecord trial) {
    int number = trial.number();
    double[] own = Judge.losses(goal, trial);
    ended.add(number);
    if (Judge.isFeasible(goal, trial)
        && !Judge.isPartial(goal, trial)
        && front.entrySet().stream()
            .noneMatch(other -> beats(other.getKey(), other.getValue(), number, own))) {
      front.entrySet().removeIf(other -> beats(number, own, other.getKey(), other.getValue()));
      front.put(number, own);
    }
  }

  int trialsWithout() {
    return ended.tailSet(front.isEmpty() ? 0 : front.lastKey(), false).size();
  }

  private static boolean beats(int number, double[] losses, int other, double[] others) {
    return Result.dominates(losses, others) || (number < other && Arrays.equals(losses, others));
  }
}
