package io.katib4j.tune.internal.spec;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Counts and numbers the distinct points of a space. Two that differ only in inactive parameters
 * are one point.
 */
public final class Combinations {
  private final List<Dimension> declared;

  /** The dimensions, with parents before their children and close to them. */
  private final List<Dimension> ordered = new ArrayList<>();

  private final List<Map<BitSet, Long>> counts = new ArrayList<>();

  /** For each of those, the positions of the values that some condition names. */
  private final List<long[]> named = new ArrayList<>();

  private final long count;
  private long effortLeft;

  public Combinations(List<Dimension> dimensions) {
    this.declared = dimensions;
    long counted = countIn(dimensions);
    if (effortLeft < 0) {
      // A switch over many others keeps all of those open until it is settled.
      Map<String, Long> children =
          dimensions.stream()
              .flatMap(each -> each.when().keySet().stream())
              .collect(Collectors.groupingBy(name -> name, Collectors.counting()));
      counted =
          countIn(
              dimensions.stream()
                  .sorted(Comparator.comparingLong(each -> -children.getOrDefault(each.name(), 0L)))
                  .toList());
    }
    this.count = counted;
  }

  /**
   * Returns the number of points, or Long.MAX_VALUE if there are too many to count or no end to
   * them.
   */
  public long count() {
    return count;
  }

  /**
   * Returns a point of a finite space: for each dimension, its value's position or -1 if it is
   * inactive. The last dimension changes fastest.
   */
  public long[] at(long rank) {
    long[] positions = new long[declared.size()];
    BitSet off = new BitSet();
    long rest = rank;
    for (int i = 0; i < ordered.size(); i++) {
      for (Branch branch : branches(i, off)) {
        long each = count(i + 1, branch.off());
        if (rest < times(branch.size(), each)) {
          positions[declared.indexOf(ordered.get(i))] = branch.position().applyAsLong(rest / each);
          rest %= each;
          off = branch.off();
          break;
        }
        rest -= times(branch.size(), each);
      }
    }
    return positions;
  }

  private long countIn(List<Dimension> order) {
    Stream.of(ordered, counts, named).forEach(List::clear);
    Set<String> placed = new HashSet<>();
    order.forEach(each -> place(each, placed));
    // Those with a faulty condition, which a spec is about to be refused for.
    order.stream().filter(each -> placed.add(each.name())).forEach(ordered::add);
    for (Dimension dimension : ordered) {
      counts.add(new HashMap<>());
      named.add(
          ordered.stream()
              .flatMap(each -> each.when().getOrDefault(dimension.name(), List.of()).stream())
              .distinct()
              .mapToLong(dimension::positionOf)
              .filter(position -> position >= 0)
              .distinct()
              .sorted()
              .toArray());
    }
    // Conditions that cross can need a count for each subset of the parameters. Such a space is
    // vast.
    effortLeft = 10_000 + 20L * order.size();
    return count(0, new BitSet());
  }

  private void place(Dimension dimension, Set<String> placed) {
    if (placed.containsAll(dimension.when().keySet()) && placed.add(dimension.name())) {
      ordered.add(dimension);
      declared.stream()
          .filter(each -> each.when().containsKey(dimension.name()))
          .forEach(each -> place(each, placed));
    }
  }

  private long count(int from, BitSet off) {
    if (from == ordered.size()) {
      return 1;
    }
    Long known = counts.get(from).get(off);
    if (known != null) {
      return known;
    }
    if (--effortLeft < 0) {
      return Long.MAX_VALUE;
    }
    long sum = 0;
    for (Branch branch : branches(from, off)) {
      if (sum == Long.MAX_VALUE) {
        break;
      }
      long part = times(branch.size(), count(from + 1, branch.off()));
      sum = part > Long.MAX_VALUE - sum ? Long.MAX_VALUE : sum + part;
    }
    counts.get(from).put(off, sum);
    return sum;
  }

  /** Splits a dimension's values into those that some condition names, and the rest. */
  private List<Branch> branches(int index, BitSet off) {
    Dimension dimension = ordered.get(index);
    if (off.get(index)) {
      return List.of(new Branch(1, switchOff(index, off, null), n -> -1));
    }
    long[] named = this.named.get(index);
    List<Branch> branches = new ArrayList<>();
    for (long position : named) {
      branches.add(
          new Branch(1, switchOff(index, off, dimension.valueAt(position)), n -> position));
    }
    branches.add(
        new Branch(
            dimension.size() - named.length,
            switchOff(index, off, null),
            n ->
                Arrays.stream(named)
                    .reduce(n, (position, taken) -> position >= taken ? position + 1 : position)));
    return branches;
  }

  /**
   * Returns the later dimensions that are inactive once this one has a value, or none that is
   * named.
   */
  private BitSet switchOff(int index, BitSet off, @Nullable String value) {
    BitSet later = (BitSet) off.clone();
    later.clear(index);
    for (int i = index + 1; i < ordered.size(); i++) {
      List<String> allowed = ordered.get(i).when().get(ordered.get(index).name());
      if (allowed != null && (value == null || !allowed.contains(value))) {
        later.set(i);
      }
    }
    return later;
  }

  private static long times(long a, long b) {
    return a > 0 && b > Long.MAX_VALUE / a ? Long.MAX_VALUE : a * b;
  }

  /** Some values of one dimension that leave the same ones active. */
  private record Branch(long size, BitSet off, LongUnaryOperator position) {}
}
