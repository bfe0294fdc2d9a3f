package io.katib4j.tune.internal.spec;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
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

  public Combinations(List<Dimension> dimensions) {
    this.declared = dimensions;
    dimensions.forEach(this::place);
    // Those with a faulty condition, which a spec is about to be refused for.
    dimensions.stream().filter(each -> indexOf(each.name()) < 0).forEach(ordered::add);
    ordered.forEach(each -> counts.add(new HashMap<>()));
  }

  /** Returns the number of points, or Long.MAX_VALUE if there are that many or no end to them. */
  public long count() {
    return count(0, new BitSet());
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

  private void place(Dimension dimension) {
    if (indexOf(dimension.name()) < 0
        && dimension.when().keySet().stream().allMatch(parent -> indexOf(parent) >= 0)) {
      ordered.add(dimension);
      declared.stream()
          .filter(each -> each.when().containsKey(dimension.name()))
          .forEach(this::place);
    }
  }

  private int indexOf(String name) {
    return IntStream.range(0, ordered.size())
        .filter(i -> ordered.get(i).name().equals(name))
        .findFirst()
        .orElse(-1);
  }

  private long count(int from, BitSet off) {
    if (from == ordered.size()) {
      return 1;
    }
    Long known = counts.get(from).get(off);
    if (known != null) {
      return known;
    }
    long sum = 0;
    for (Branch branch : branches(from, off)) {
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
    long[] named =
        ordered.stream()
            .flatMap(each -> each.when().getOrDefault(dimension.name(), List.of()).stream())
            .mapToLong(dimension::positionOf)
            .filter(position -> position >= 0)
            .distinct()
            .sorted()
            .toArray();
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
