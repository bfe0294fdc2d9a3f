package io.katib4j.benchmarks;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The default search beside its peers, at equal seconds. The arguments are those of {@link
 * FamilyBenchmarks}.
 */
public final class CostBenchmarks {
  private CostBenchmarks() {}

  public static void main(String[] args) throws IOException {
    Path kept = Path.of(args[1]);
    int seeds = Integer.parseInt(args[2]);
    List<Task> tasks = new ArrayList<>(Task.all(Path.of(args[0])));
    tasks.removeIf(task -> !task.family().startsWith("hpo"));
    tasks.addAll(PricedTask.all());
    try (Peers peers = new Peers(kept)) {
      measure(tasks, seeds, peers);
      measure(ServedTask.of("lcbench", kept), seeds / 3, peers);
      measure(ServedTask.of("xgboost", kept), seeds / 3, peers);
    }
  }

  static void measure(List<Task> tasks, int seeds, Peers peers) {
    Map<Task, TimedRace> races =
        tasks.stream().collect(toMap(task -> task, task -> TimedRace.of(task, 20)));
    Function<Window, TimedRace> race = at -> requireNonNull(races.get(at.task));
    Standings ours =
        Standings.of(tasks, seeds, at -> race.apply(at).run(at, new OwnTuner(at, "auto", null)));
    Standings.header(tasks, "`auto` over");
    ours.row(
        "Itself, blind to time",
        Standings.of(
            tasks, seeds, at -> race.apply(at).run(at, new Blind(new OwnTuner(at, "auto", null)))),
        1);
    ours.row(
        "Optuna's default",
        Standings.of(tasks, seeds, at -> peers.run("tpe", race.apply(at), at)),
        1);
    ours.row("FLAML", Standings.of(tasks, seeds, at -> peers.run("flaml", race.apply(at), at)), 1);
    System.out.println();
  }

  /** A tuner that hears nothing of time. */
  private record Blind(Tuner tuner) implements Tuner {
    @Override
    public double @Nullable [] ask(int trial) {
      return tuner.ask(trial);
    }

    @Override
    public boolean report(int trial, int step, double loss) {
      return tuner.report(trial, step, loss);
    }

    @Override
    public void tell(int trial, double loss, boolean stopped) {
      tuner.tell(trial, loss, stopped);
    }
  }
}
