package io.katib4j.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What one tuner's searches gave, by task and by seed. */
record Standings(List<Task> tasks, List<List<double[]>> runs) {
  private static final String ALL = "all";

  static Standings of(List<Task> tasks, int seeds, Function<Window, double[]> search) {
    return new Standings(
        tasks,
        tasks.stream()
            .map(
                task ->
                    IntStream.range(0, seeds)
                        .parallel()
                        .mapToObj(seed -> search.apply(new Window(task, seed)))
                        .toList())
            .toList());
  }

  /** Prints the head of a table with a column for each family, and one for them all. */
  static void header(List<Task> tasks, String title) {
    Measure.row(Stream.concat(Stream.of(title), families(tasks)).toArray(String[]::new));
    System.out.println("| --- ".repeat((int) families(tasks).count() + 1) + "|");
  }

  /** Prints our regret over a peer's, after so many trainings, on the seeds that the peer has. */
  void row(String title, Standings peer, int trainings) {
    row(title, trainings, peer, trainings);
  }

  void row(String title, int trainings, Standings peer, int peersTrainings) {
    int seeds = peer.runs.get(0).size();
    List<String> cells = new ArrayList<>(List.of(title));
    for (String family : families(tasks).toList()) {
      Scores ours = scores(family, seeds, trainings - 1);
      Scores theirs = peer.scores(family, seeds, peersTrainings - 1);
      cells.add(Measure.ratio(ours.over(theirs)) + " (" + ours.interval(theirs) + ")");
    }
    Measure.row(cells.toArray(String[]::new));
  }

  /** Returns the mean of one of the numbers that each search gave. */
  double mean(int index) {
    return scores(ALL, Integer.MAX_VALUE, index).mean();
  }

  Scores scores(String family, int seeds, int index) {
    return new Scores(
        IntStream.range(0, tasks.size())
            .filter(task -> family.equals(ALL) || tasks.get(task).family().equals(family))
            .mapToObj(task -> runs.get(task).stream().limit(seeds).map(run -> run[index]).toList())
            .toList());
  }

  static Stream<String> families(List<Task> tasks) {
    return Stream.concat(tasks.stream().map(Task::family).distinct(), Stream.of(ALL));
  }
}
