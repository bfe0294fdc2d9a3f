package io.katib4j.benchmarks;

import static io.katib4j.benchmarks.Measure.digits;

import io.katib4j.benchmarks.Table.Outcome;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.Optimizer;
import io.katib4j.tune.Proposal;
import io.katib4j.tune.TuneSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.ToDoubleBiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Two objectives and conditional spaces beside Optuna, on tables of real training runs. The
 * arguments are the folder that export_tables.py filled, the one that tables.py filled, and the
 * number of seeds.
 */
public final class TableBenchmarks {
  private record PeerTrial(String key, Outcome seen) {}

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
    new TableBenchmarks(Path.of(args[0], "plain"), peers, seeds).front();
    new TableBenchmarks(Path.of(args[0], "conditional"), peers, seeds).conditional();
  }

  private void front() {
    row(
        "Hypervolume missed at 100 trials, beside the better of TPE and NSGA-II",
        missedVolumes(),
        peerMissedVolumes("front-tpe").orBetter(peerMissedVolumes("front-nsga2")));
  }

  private void conditional() {
    row(
        "Conditional: regret at 30 trials, beside Optuna's default",
        regrets(30),
        peerRegrets("conditional", 30));
    row(
        "Conditional: regret at 100 trials, beside Optuna's default",
        regrets(100),
        peerRegrets("conditional", 100));
  }

  private Scores regrets(int trials) {
    return scores(
        (table, seed) ->
            table.regret(table.key(search(table, table.spec(), seed, trials).best().parameters())));
  }

  private Scores missedVolumes() {
    return scores(
        (table, seed) ->
            table.missedVolume(
                search(table, table.spec().minimize(Table.COST), seed, 100).paretoFront().stream()
                    .map(trial -> table.key(trial.parameters()))
                    .toList()));
  }

  private ExperimentResult search(Table table, TuneSpec.Builder spec, int seed, int trials) {
    // Tables share spaces, so with one seed they would share their first trials too.
    int own = 1000 * tables.indexOf(table) + seed;
    SplittableRandom random = new SplittableRandom(~own);
    Optimizer optimizer =
        Optimizer.create(spec.algorithm(Algorithm.auto().seed(own)).maxTrials(trials).build());
    for (int told = 0; told < trials; told++) {
      Proposal proposal = optimizer.ask();
      List<Outcome> runs = table.runs(table.key(proposal.parameters()));
      Outcome seen = runs.get(random.nextInt(runs.size()));
      optimizer.tell(proposal, Map.of(Table.LOSS, seen.loss(), Table.COST, seen.cost()));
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
                                fields[0], table.runs(fields[0]).get(Integer.parseInt(fields[1]))))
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

  private static void row(String figure, Scores ours, Scores peer) {
    Measure.row(
        figure,
        digits(ours.mean()),
        digits(peer.mean()),
        digits(ours.over(peer)),
        ours.interval(peer));
  }
}
