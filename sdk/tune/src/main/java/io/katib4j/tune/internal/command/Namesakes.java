package io.katib4j.tune.internal.command;

import io.katib4j.KatibException;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.run.Backend;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.run.Snapshot;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the later runs of a name that was taken, such as {@code churn-3} for {@code churn}. */
final class Namesakes {
  /** Each is read, which on a cluster takes some requests. */
  private static final int MOST_READ = 10;

  private Namesakes() {}

  /** Throws if this experiment's name was taken when a later run asked for it. */
  static void requireNewest(Backend backend, Snapshot own) {
    String name = own.study().name();
    // Whoever says churn-2 or fold-1 means that one.
    Optional<String> newer = stem(name).equals(name) ? newer(backend, own) : Optional.empty();
    if (newer.isPresent()) {
      throw new KatibException(
          newer.get()
              + " For this one's winner, use 'katib4j best "
              + name
              + " --exact'. With 'tune --continue', a pipeline keeps one name.");
    }
  }

  /** Returns a sentence on the newest run, if that is not this one. */
  static Optional<String> newer(Backend backend, Snapshot own) {
    String name = own.study().name();
    List<String> names = backend.list();
    // The newest has the highest number, unless it took a name that had been freed.
    Comparator<String> byNumber =
        Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());
    List<String> family =
        names.stream().filter(each -> areRelated(name, each)).sorted(byNumber.reversed()).toList();
    return Stream.concat(family.stream().limit(MOST_READ), family.stream().min(byNumber).stream())
        .distinct()
        .flatMap(each -> read(backend, each))
        .filter(each -> startedMillis(each) > startedMillis(own))
        .max(Comparator.comparingLong(Namesakes::startedMillis))
        .map(
            each ->
                "There is a NEWER run of "
                    + name
                    + ": "
                    + each.study().name()
                    + ", "
                    + each.state()
                    + ". See 'katib4j show "
                    + each.study().name()
                    + "'.");
  }

  private static boolean areRelated(String name, String other) {
    return !name.equals(other) && stem(name).equals(stem(other));
  }

  private static String stem(String name) {
    return name.replaceFirst("(-[1-9]\\d{0,3})+$", "");
  }

  private static Stream<Snapshot> read(Backend backend, String name) {
    try {
      return Stream.ofNullable(backend.find(name)).map(Run::glance);
    } catch (KatibException e) {
      // 'list' tells of one that is damaged.
      return Stream.empty();
    }
  }

  /** One that runs and has no trial yet has only just started. */
  private static long startedMillis(Snapshot snapshot) {
    return Overview.times(snapshot)
        .min()
        .orElse(snapshot.state() == ExperimentState.RUNNING ? Long.MAX_VALUE : 0);
  }
}
