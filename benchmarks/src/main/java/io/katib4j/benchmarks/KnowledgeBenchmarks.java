package io.katib4j.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * Guesses and earlier searches beside a cold start. The arguments are those of {@link
 * FamilyBenchmarks}.
 */
public final class KnowledgeBenchmarks {
  private KnowledgeBenchmarks() {}

  public static void main(String[] args) throws IOException {
    measure(Task.withBounds(Path.of(args[0]), Path.of(args[1])), Integer.parseInt(args[2]));
  }

  static void measure(List<Task> all, int seeds) {
    Standings cold = searches(all, seeds, 50, at -> new OwnTuner(at, "auto", null));
    Standings.header(all, "Over a cold start");
    searches(all, seeds, 10, Knowledge::goodGuess).row("A good guess, 10", cold, 10);
    searches(all, seeds, 50, Knowledge::worstGuess).row("The worst corner, 50", cold, 50);

    // The tasks of these families do not share a space.
    List<Task> tasks =
        all.stream().filter(task -> !task.family().matches("translation|bounds")).toList();
    Knowledge known = new Knowledge(tasks);
    Standings whole =
        whole(
            tasks,
            seeds,
            50,
            (task, round) -> new OwnTuner(Window.whole(task, round), "auto", null));
    System.out.println();
    Standings.header(tasks, "Over a cold start");
    whole(tasks, seeds, 10, (task, round) -> known.related(task, round, 3))
        .row("Three earlier searches, 10 over 30", 10, whole, 30);
    whole(tasks, seeds, 50, known::unrelated).row("An unrelated one, 50", whole, 50);
    whole(tasks, seeds, 50, known::reversed).row("A reversed one, 50", whole, 50);
  }

  private static Standings searches(
      List<Task> tasks, int seeds, int trials, Function<Window, Tuner> tuner) {
    return Standings.of(tasks, seeds, at -> new Race(false, trials, 1).run(at, tuner.apply(at)));
  }

  private static Standings whole(
      List<Task> tasks, int seeds, int trials, BiFunction<Task, Integer, Tuner> tuner) {
    return Standings.of(
        tasks,
        seeds,
        at ->
            new Race(false, trials, 1)
                .run(Window.whole(at.task, at.round), tuner.apply(at.task, at.round)));
  }
}
