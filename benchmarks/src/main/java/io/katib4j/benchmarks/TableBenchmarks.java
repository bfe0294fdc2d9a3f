package io.katib4j.benchmarks;

import static io.katib4j.benchmarks.Measure.digits;

import com.sun.management.OperatingSystemMXBean;
import io.katib4j.benchmarks.Table.Outcome;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.Optimizer;
import io.katib4j.tune.Proposal;
import io.katib4j.tune.TuneSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.ToDoubleBiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The default algorithm beside Optuna, on tables of real training runs. The arguments are the
 * folder that export_tables.py filled, the one that tables.py filled, and the number of seeds.
 */
public final class TableBenchmarks {
  /** One of Optuna's trials, with the CPU time of its study up to its end. */
  private record PeerTrial(String key, Outcome seen, double seconds) {}

  private final List<Table> tables;
  private final Path peers;
  private final int seeds;

  private TableBenchmarks(Path folder, Path peers, int seeds) throws IOException {
    this.tables = Table.readAll(folder);
    this.peers = peers;
    this.seeds = seeds;
  }

  public static void main(String[] args) throws IOException {
    Path peers = Path.of(args[1]);
    int seeds = Integer.parseInt(args[2]);
    System.out.println("| Figure | `auto` | Peer | Ratio | 95% interval |");
    System.out.println("| --- ".repeat(5) + "|");
    String byTable = new TableBenchmarks(Path.of(args[0], "plain"), peers, seeds).plain();
    new TableBenchmarks(Path.of(args[0], "conditional"), peers, seeds).conditional();
    System.out.print("\n" + byTable);
  }

  /** Prints the figures, and returns the regrets behind them. */
  private String plain() {
    long before = cpuNanos();
    Scores auto30 = regrets(30, 1);
    double seconds = (double) (cpuNanos() - before) / 1e9 / (tables.size() * seeds);
    Scores default30 = peerRegrets("default", 30);
    row("Regret at 30 trials, beside Optuna's default", auto30, default30);
    Scores auto100 = regrets(100, 1);
    Scores default100 = peerRegrets("default", 100);
    row("Regret at 100 trials, beside Optuna's default", auto100, default100);
    Scores gp30 = peerRegrets("gp", 30);
    row("Regret at 30 trials, beside `GPSampler`", auto30, gp30);
    timeRow(seconds, peer("gp", (table, trials) -> trials.get(29).seconds()).mean());
    row("Regret at 100 trials with 8 in flight, beside one at a time", regrets(100, 8), auto100);
    row(
        "Hypervolume missed at 100 trials, beside the better of TPE and NSGA-II",
        missedVolumes(),
        peerMissedVolumes("front-tpe").orBetter(peerMissedVolumes("front-nsga2")));

    StringBuilder text =
        new StringBuilder(
            "| Table | `auto`, 30 | Default, 30 | `GPSampler`, 30 | `auto`, 100 | Default, 100"
                + " |\n");
    text.append("| --- ".repeat(6)).append("|\n");
    for (int i = 0; i < tables.size(); i++) {
      text.append("| ").append(tables.get(i).name());
      for (Scores each : List.of(auto30, default30, gp30, auto100, default100)) {
        text.append(String.format(Locale.ROOT, " | %.4f", each.mean(i)));
      }
      text.append(" |\n");
    }
    return text.toString();
  }

  private void conditional() {
    row(
        "Conditional: regret at 30 trials, beside Optuna's default",
        regrets(30, 1),
        peerRegrets("conditional", 30));
    row(
        "Conditional: regret at 100 trials, beside Optuna's default",
        regrets(100, 1),
        peerRegrets("conditional", 100));
  }

  private Scores regrets(int trials, int inFlight) {
    return scores(
        (table, seed) ->
            table.regret(
                table.key(
                    search(table, table.spec(), seed, trials, inFlight).best().parameters())));
  }

  private Scores missedVolumes() {
    return scores(
        (table, seed) ->
            table.missedVolume(
                search(table, table.spec().minimize(Table.COST), seed, 100, 1)
                    .paretoFront()
                    .stream()
                    .map(trial -> table.key(trial.parameters()))
                    .toList()));
  }

  /** Keeps so many trials in flight, of which a random one ends next. */
  private ExperimentResult search(
      Table table, TuneSpec.Builder spec, int seed, int trials, int inFlight) {
    // Tables share spaces, so with one seed they would share their first trials too.
    int own = 1000 * tables.indexOf(table) + seed;
    SplittableRandom random = new SplittableRandom(~own);
    Optimizer optimizer =
        Optimizer.create(
            spec.algorithm(Algorithm.auto().seed(own))
                .maxTrials(trials)
                .parallelTrials(inFlight)
                .build());
    List<Proposal> running = new ArrayList<>();
    for (int told = 0; told < trials; told++) {
      while (running.size() < Math.min(inFlight, trials - told)) {
        running.add(optimizer.ask());
      }
      Proposal ended = running.remove(random.nextInt(running.size()));
      List<Outcome> runs = table.runs(table.key(ended.parameters()));
      Outcome seen = runs.get(random.nextInt(runs.size()));
      optimizer.tell(ended, Map.of(Table.LOSS, seen.loss(), Table.COST, seen.cost()));
    }
    return optimizer.result();
  }

  /** Optuna does not know its budget, so a short study is the start of a long one. */
  private Scores peerRegrets(String study, int budget) {
    return peer(
        study,
        (table, trials) ->
            table.regret(
                Collections.min(
                        trials.subList(0, budget),
                        Comparator.comparingDouble(trial -> trial.seen().loss()))
                    .key()));
  }

  private Scores peerMissedVolumes(String study) {
    return peer(
        study,
        (table, trials) ->
            table.missedVolume(
                trials.stream()
                    .filter(
                        trial ->
                            trials.stream()
                                .noneMatch(other -> other.seen().dominates(trial.seen())))
                    .map(PeerTrial::key)
                    .toList()));
  }

  private Scores peer(String study, ToDoubleBiFunction<Table, List<PeerTrial>> score) {
    return scores(
        (table, seed) -> {
          try (Stream<String> lines =
              Files.lines(peers.resolve(study).resolve(table.name() + "-" + seed + ".tsv"))) {
            return score.applyAsDouble(
                table,
                lines
                    .map(line -> line.split("\t", -1))
                    .map(
                        fields ->
                            new PeerTrial(
                                fields[0],
                                table.runs(fields[0]).get(Integer.parseInt(fields[1])),
                                Double.parseDouble(fields[2])))
                    .toList());
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  private Scores scores(ToDoubleBiFunction<Table, Integer> score) {
    return new Scores(
        tables.stream()
            .map(
                table ->
                    IntStream.range(0, seeds)
                        .parallel()
                        .mapToObj(seed -> score.applyAsDouble(table, seed))
                        .toList())
            .toList());
  }

  /** The whole process counts, with its compiler and its garbage collector. */
  private static long cpuNanos() {
    return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime();
  }

  private static void row(String figure, Scores ours, Scores peer) {
    Measure.row(
        figure,
        digits(ours.mean()),
        digits(peer.mean()),
        digits(ours.over(peer)),
        ours.interval(peer));
  }

  private static void timeRow(double ours, double peer) {
    Measure.row(
        "CPU time of those 30 trials",
        digits(ours) + " s",
        digits(peer) + " s",
        digits(ours / peer),
        "");
  }
}
