package io.katib4j.benchmarks;

import io.katib4j.tune.internal.spec.Stopping;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The default search with {@code EarlyStopping.auto()} beside its peers, at equal steps trained.
 * The arguments are those of {@link FamilyBenchmarks}. With no folder for their runs, the Python
 * peers are left out.
 */
public final class CurveBenchmarks {
  private static final int TRAININGS = 20;

  private CurveBenchmarks() {}

  public static void main(String[] args) throws IOException {
    List<Task> tasks = Task.all(Path.of(args[0])).stream().filter(t -> t.length() > 1).toList();
    int seeds = Integer.parseInt(args[2]);
    boolean alone = args[1].isEmpty();
    for (List<Task> some : List.of(MisleadingTask.all(), tasks)) {
      Standings.header(some, "`EarlyStopping.auto()` over");
      for (int parallel : List.of(1, 4)) {
        Race race = new Race(true, TRAININGS, parallel);
        String prefix = parallel == 1 ? "" : "Four at once: ";
        Standings auto = own(some, seeds, race, Stopping.AUTO);
        auto.row(prefix + "`auto` with no stopping", own(some, seeds, race, null), TRAININGS);
        if (parallel == 1) {
          auto.row(
              "One epoch, then the best",
              Standings.of(some, seeds, at -> race.run(at, new OneEpochTuner(at, race))),
              TRAININGS);
        }
        // The peers are told reports and not steps, so the misleading kinds would not be alike.
        if (!alone && some.equals(tasks)) {
          try (Peers peers = new Peers(Path.of(args[1]))) {
            auto.row(
                prefix + "Optuna's TPE with Hyperband",
                Standings.of(some, seeds, at -> peers.run("hyperband", race, at)),
                TRAININGS);
          }
        }
      }
      System.out.println();
    }
    if (alone) {
      return;
    }
    try (Peers peers = new Peers(Path.of(args[1]))) {
      // One of its searches takes up to two minutes, and longer on the made-up tasks.
      List<Task> recorded = tasks.stream().filter(RecordedTask.class::isInstance).toList();
      Race race = new Race(true, TRAININGS, 1);
      Standings.header(recorded, "`EarlyStopping.auto()` over");
      own(recorded, seeds * 3 / 4, race, Stopping.AUTO)
          .row(
              "Syne Tune's `ASHACQR`",
              Standings.of(recorded, seeds * 3 / 4, at -> peers.run("cqr", race, at)),
              TRAININGS);
    }
  }

  private static Standings own(List<Task> tasks, int seeds, Race race, @Nullable Stopping rule) {
    return Standings.of(tasks, seeds, at -> race.run(at, new OwnTuner(at, "auto", rule)));
  }
}
