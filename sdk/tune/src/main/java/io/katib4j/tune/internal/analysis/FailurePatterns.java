package io.katib4j.tune.internal.analysis;

import static java.math.RoundingMode.CEILING;
import static java.math.RoundingMode.FLOOR;
import static java.util.Comparator.comparingDouble;
import static java.util.Comparator.comparingInt;
import static java.util.Comparator.comparingLong;

import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.run.Text;
import io.katib4j.tune.internal.spec.Dimension;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds what failed trials share: a value, an end of a range, two of those together, or a message.
 * A pattern must pass Fisher's exact test, corrected for all the others that could have been found.
 */
public final class FailurePatterns {
  /** How often failures that strike at random may be blamed on a parameter. */
  private static final double FALSE_ALARMS = 0.01;

  private static final int MOST_PATTERNS = 3;

  private final List<TrialRecord> trials;
  private final BitSet failed = new BitSet();
  private final double[] logFactorials;

  /** For each parameter, its groups in each direction, the smallest first, and those by value. */
  private final List<List<Group>> families = new ArrayList<>();

  /** The trials that meet a condition. */
  private record Group(BitSet members, Supplier<String> condition) {
    int size() {
      return members.cardinality();
    }

    Group and(Group other) {
      BitSet both = (BitSet) members.clone();
      both.and(other.members);
      return new Group(both, () -> condition.get() + " and " + other.condition.get());
    }
  }

  private FailurePatterns(List<Dimension> dimensions, List<TrialRecord> trials) {
    this.trials = trials;
    this.logFactorials = new double[trials.size() + 1];
    for (int a = 0; a < trials.size(); a++) {
      failed.set(a, trials.get(a).state() == TrialState.FAILED);
      logFactorials[a + 1] = logFactorials[a] + StrictMath.log(a + 1);
    }
    dimensions.forEach(each -> addGroups(new Factor(each, trials)));
  }

  static List<String> of(Snapshot snapshot) {
    List<TrialRecord> left =
        snapshot.trials().stream().filter(trial -> trial.state().isFinished()).toList();
    List<String> found = new ArrayList<>();
    while (found.size() < MOST_PATTERNS && failures(left).size() > 1) {
      FailurePatterns search = new FailurePatterns(snapshot.study().dimensions(), left);
      Group group = search.strongest().orElse(null);
      if (group == null) {
        break;
      }
      found.add(search.sentence(group, found.isEmpty()));
      left =
          IntStream.range(0, left.size())
              .filter(a -> !group.members.get(a))
              .mapToObj(left::get)
              .toList();
    }
    sameMessage(snapshot.trials(), String.join("\n", found)).ifPresent(found::add);
    return found;
  }

  private static List<TrialRecord> failures(List<TrialRecord> trials) {
    return trials.stream().filter(trial -> trial.state() == TrialState.FAILED).toList();
  }

  private void addGroups(Factor factor) {
    List<BitSet> byLevel = factor.values.stream().map(value -> new BitSet()).toList();
    for (int a = 0; a < trials.size(); a++) {
      int level = factor.levelIn(trials.get(a));
      if (level >= 0) {
        byLevel.get(level).set(a);
      }
    }
    String name = Words.name(factor.name());
    List<Group> equal = new ArrayList<>();
    for (int level = 0; level < byLevel.size(); level++) {
      String value = factor.values.get(level);
      if (byLevel.get(level).cardinality() > 1) {
        equal.add(new Group(byLevel.get(level), () -> name + "=" + Words.name(value)));
      }
    }
    families.add(equal);
    for (boolean rising : factor.ordered ? List.of(true, false) : List.<Boolean>of()) {
      List<Group> ends = new ArrayList<>();
      BitSet members = new BitSet();
      for (int i = 0; i < byLevel.size() - 1; i++) {
        int level = rising ? i : byLevel.size() - 1 - i;
        double limit = Double.parseDouble(factor.values.get(level));
        members.or(byLevel.get(level));
        // The last value alone is among the groups by value.
        if (i > 0) {
          ends.add(
              new Group(
                  (BitSet) members.clone(),
                  () ->
                      name
                          + (rising ? " at most " : " at least ")
                          + Words.number(limit, rising ? CEILING : FLOOR)));
        }
      }
      families.add(ends);
    }
  }

  /** Returns the group that chance explains worst, if it is beyond chance and mostly failed. */
  private Optional<Group> strongest() {
    List<Group> all = families.stream().flatMap(List::stream).toList();
    int failures = failed.cardinality();
    Optional<Suspect> single =
        all.stream()
            .filter(this::mostlyFailed)
            .map(group -> new Suspect(group, chance(group.size(), hits(group))))
            .min(comparingDouble(Suspect::chance))
            // Tarone's correction: only groups that could have been as striking count as tests.
            .map(
                best ->
                    best.times(
                        all.stream()
                            .mapToInt(Group::size)
                            .filter(size -> chance(size, Math.min(size, failures)) <= best.chance)
                            .count()));
    List<Group> covers =
        families.stream()
            .flatMap(family -> family.stream().filter(each -> hits(each) == failures).limit(1))
            .toList();
    // Either condition of a pair can be drawn tight around any of the failures.
    long pairs = (long) families.size() * families.size() * failures;
    Optional<Suspect> pair =
        IntStream.range(0, covers.size())
            .boxed()
            .flatMap(i -> covers.stream().skip(i + 1L).map(covers.get(i)::and))
            .min(comparingInt(Group::size))
            .filter(this::mostlyFailed)
            .map(group -> new Suspect(group, chance(group.size(), failures)).times(pairs));
    return Stream.concat(single.stream(), pair.stream())
        .filter(suspect -> suspect.chance <= FALSE_ALARMS)
        .min(comparingDouble(Suspect::chance))
        .map(Suspect::group);
  }

  private record Suspect(Group group, double chance) {
    Suspect times(long tests) {
      return new Suspect(group, chance * (double) tests);
    }
  }

  private boolean mostlyFailed(Group group) {
    return 2 * hits(group) >= group.size();
  }

  private int hits(Group group) {
    BitSet both = (BitSet) group.members.clone();
    both.and(failed);
    return both.cardinality();
  }

  /**
   * Returns the probability that so many trials, picked at random, hold so many failures or more.
   */
  private double chance(int size, int hits) {
    int failures = failed.cardinality();
    int others = trials.size() - failures;
    double sum = 0;
    for (int k = Math.max(hits, size - others); k <= Math.min(size, failures); k++) {
      double term =
          StrictMath.exp(
              logChoose(failures, k)
                  + logChoose(others, size - k)
                  - logChoose(trials.size(), size));
      sum += term;
      if (term < sum * 1e-9) {
        break;
      }
    }
    return sum;
  }

  private double logChoose(int n, int k) {
    return logFactorials[n] - logFactorials[k] - logFactorials[n - k];
  }

  private String sentence(Group group, boolean first) {
    int hits = hits(group);
    int spared = group.size() - hits;
    int[] numbers = group.members.stream().filter(failed::get).toArray();
    String count = count(hits, failed.cardinality());
    return (first ? count : "Among the remaining trials, " + count.toLowerCase(Locale.ROOT))
        + " had "
        + group.condition.get()
        + (spared == 0
            ? ", and no other did."
            : ", as did "
                + spared
                + " of the "
                + (trials.size() - failed.cardinality())
                + " others.")
        + " Take that out of the search space, or make the code handle it."
        + (numbers[hits - 1] - numbers[0] == hits - 1
            ? " They also ran in a row, so check for an outage at that time."
            : "");
  }

  /** Groups failed trials by their message, apart from its numbers. The largest group is first. */
  public static List<List<TrialRecord>> byMessage(List<TrialRecord> failures) {
    return failures.stream()
        .collect(
            Collectors.groupingBy(
                trial -> headline(trial).replaceAll("\\d[\\d.E-]*", "0"),
                LinkedHashMap::new,
                Collectors.toList()))
        .values()
        .stream()
        .sorted(comparingInt(same -> -same.size()))
        .toList();
  }

  /** Tells of the commonest message, apart from its numbers, if at least half have it. */
  private static Optional<String> sameMessage(List<TrialRecord> trials, String said) {
    List<TrialRecord> failures = failures(trials);
    return byMessage(failures).stream()
        .filter(same -> !headline(same.get(0)).isBlank())
        .findFirst()
        .filter(same -> same.size() > 1 && 2 * same.size() >= failures.size())
        .map(
            same ->
                count(same.size(), failures.size())
                    + (same.stream().map(FailurePatterns::headline).distinct().count() == 1
                        ? " ended with the same message: \""
                        : " ended with a message like \"")
                    + Text.line(headline(same.get(0)), 200)
                    + "\"."
                    + shared(same, trials, said).map(fact -> " They share " + fact).orElse("")
                    + " To fix it, start from trial "
                    + same.get(0).number()
                    + ".");
  }

  /**
   * Names the values that some failed trials all have, the rarest first, unless they are already
   * said. That is a fact and not a cause: the search may simply have favoured them.
   */
  public static Optional<String> shared(
      List<TrialRecord> failures, List<TrialRecord> trials, String said) {
    List<TrialRecord> worked =
        trials.stream()
            .filter(each -> each.state().isFinished() && each.state() != TrialState.FAILED)
            .toList();
    return failures.get(0).parameters().entrySet().stream()
        .filter(value -> failures.size() > 1 && having(value, failures) == failures.size())
        .filter(value -> having(value, worked) < worked.size())
        .sorted(comparingLong(value -> having(value, worked)))
        .map(
            value ->
                Map.entry(
                    Words.name(value.getKey()) + "=" + Words.name(value.getValue()),
                    having(value, worked)))
        .filter(value -> !said.contains(" " + value.getKey() + ","))
        .limit(MOST_PATTERNS)
        .map(
            value ->
                value.getKey()
                    + " (as do "
                    + value.getValue()
                    + " of the "
                    + worked.size()
                    + " that worked)")
        .reduce((one, other) -> one + " and " + other)
        .map(facts -> facts + ".");
  }

  private static long having(Map.Entry<String, String> value, List<TrialRecord> trials) {
    return trials.stream().filter(each -> each.parameters().entrySet().contains(value)).count();
  }

  private static String headline(TrialRecord trial) {
    return trial.message().strip().lines().findFirst().orElse("");
  }

  private static String count(int some, int all) {
    return (some < all ? some + " of the " + all : all == 2 ? "Both" : "All " + all)
        + " failed trials";
  }
}
