package io.katib4j.tune;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import io.katib4j.KatibException;
import io.katib4j.internal.Checks;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.analysis.Importance;
import io.katib4j.tune.internal.display.Exports;
import io.katib4j.tune.internal.display.HistoryTable;
import io.katib4j.tune.internal.display.Kernel;
import io.katib4j.tune.internal.display.TextTable;
import io.katib4j.tune.internal.engine.Leaderboard;
import io.katib4j.tune.internal.engine.RankedPoint;
import io.katib4j.tune.internal.engine.Repeats;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.imports.Imported;
import io.katib4j.tune.internal.page.HtmlReport;
import io.katib4j.tune.internal.run.Artifacts;
import io.katib4j.tune.internal.run.Snapshot;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An experiment's trials at one moment. Histories, logs and outputs are read on demand. Two are
 * equal if they show the same experiment in the same state.
 */
public final class ExperimentResult {
  static {
    Kernel.showAsPage(ExperimentResult.class, ExperimentResult::toHtml);
  }

  private final Artifacts run;
  private final Supplier<Repeats> repeats;
  private final Supplier<Leaderboard> board;
  final Snapshot snapshot;

  ExperimentResult(Artifacts run, Snapshot snapshot) {
    this.run = run;
    this.snapshot = snapshot;
    this.repeats = Suppliers.memoize(() -> new Repeats(snapshot.study(), snapshot.trials()));
    this.board = Suppliers.memoize(() -> ranked().leaderboard());
  }

  /**
   * Reads a JSON or CSV file that {@link #save} wrote, or the CSV of Optuna's {@code
   * trials_dataframe()}. It has no histories, logs or outputs. Optuna's file, and a CSV file with
   * no {@code experiment} column, do not say which way the objective is better, so whatever ranks
   * their trials throws: see {@link #load(Path, TuneSpec)}.
   *
   * @throws KatibException if it cannot be read, with the line and the cause
   */
  public static ExperimentResult load(Path file) {
    Imported read = Imported.read(Checks.notNull("file", file), null);
    return new ExperimentResult(read, read.snapshot());
  }

  /** Like {@link #load(Path)}. A file that has no objectives of its own gets those of the spec. */
  public static ExperimentResult load(Path file, TuneSpec spec) {
    Imported read = Imported.read(Checks.notNull("file", file), Checks.notNull("spec", spec).study);
    return new ExperimentResult(read, read.snapshot());
  }

  /**
   * Returns the spec that it ran, with the seed that was drawn and its present name and budget. It
   * has none of the shipped files, and that of a loaded result no {@code env} or {@code
   * jvmOptions}.
   *
   * @throws IllegalArgumentException if it is a hand-written Experiment that no spec can express
   */
  public TuneSpec spec() {
    return new TuneSpec(new Draft(ranked().study()));
  }

  /** Returns the experiment's name. */
  public String name() {
    return snapshot.study().name();
  }

  /** Returns where the experiment stood. */
  public ExperimentState state() {
    return snapshot.state();
  }

  /** Returns why it ended, or nothing if it had not. */
  public String message() {
    return snapshot.message();
  }

  /** Returns every trial, in the order they were created. */
  public List<TrialResult> trials() {
    return snapshot.trials().stream().map(this::view).toList();
  }

  /**
   * Returns the trial with the best first objective, of those that meet every constraint; the
   * earliest among equals. Where the latest value counts, a stopped trial is best only if no trial
   * ran to its end. With repeats, it is the trial of the {@link #ranking}'s first point that is
   * nearest to that point's estimate.
   *
   * @throws KatibException if no trial has one, with the first failure's reason
   */
  public TrialResult best() {
    RankedPoint best = board.get().first();
    if (best == null) {
      throw new KatibException(
          "The experiment "
              + name()
              + " has no best trial, because none of its "
              + snapshot.trials().size()
              + " trials has finished with an objective"
              + (snapshot.study().goal().constraints().isEmpty()
                  ? ". "
                  : " and met the constraints. ")
              + snapshot.trials().stream()
                  .filter(trial -> trial.state() == TrialState.FAILED)
                  .findFirst()
                  .map(trial -> trial.name() + " failed: " + trial.message())
                  .orElse(message()));
    }
    return view(best.typical());
  }

  /** Like {@link #best}, but returns nothing where that throws for lack of a best trial. */
  public Optional<TrialResult> findBest() {
    return Optional.ofNullable(board.get().first()).map(RankedPoint::typical).map(this::view);
  }

  /**
   * Returns by how much the winner beats the spec's baseline. It is empty if there is no winner, or
   * no baseline with a result.
   */
  public Optional<Gain> gainOverBaseline() {
    Leaderboard ranks = board.get();
    return Optional.ofNullable(ranks.first() == null ? null : ranks.baseline())
        .map(ranks::gap)
        .map(Gain::new);
  }

  /**
   * Returns an estimate for each point that has an objective and meets the constraints, best first.
   * With repeats, the intervals allow for the best having been picked from many. A point with a
   * better estimate follows the winner if its runs fail, or if it is not shown to meet the
   * constraints.
   */
  public List<Estimate> ranking() {
    Leaderboard ranks = board.get();
    return ranks.ranking().stream()
        .map(
            point ->
                new Estimate(
                    point,
                    ranks,
                    snapshot.study().values(point.parameters()),
                    point.trials().stream().map(this::view).toList()))
        .toList();
  }

  /**
   * Returns the trials that meet every constraint and that no other beats in one objective without
   * being worse in another, in order of the first objective. With repeats, points are compared by
   * their means, and each has one trial here.
   */
  public List<TrialResult> paretoFront() {
    List<TrialRecord> front =
        run instanceof Imported file && !file.front().isEmpty()
            ? file.front()
            : board.get().front();
    return front.stream().map(this::view).toList();
  }

  /**
   * Returns how much each parameter matters to the first objective, the largest share first, as the
   * report shows it. A share counts interactions, and is of the ranges that the trials covered,
   * wherever the search crowded them. The shares add up to 1, or are all 0 if no effect stands out
   * from the noise. Each call fits a model, which can take a second or two.
   *
   * @return every searched parameter, or none if fewer than 10 trials have ended with an objective
   */
  public Map<String, Double> importance() {
    return new Importance(ranked().study(), snapshot.trials()).shares();
  }

  /**
   * Returns how many steps early stopping has saved. Each stopped trial is taken to have needed the
   * shortest possible length of those that ran to their end, so this is 0 until one has.
   */
  public long stepsSaved() {
    return snapshot.stepsSaved();
  }

  /**
   * Returns how often a trial trained on where early stopping might have ended it, because the
   * experiment's host did not answer in time, or its command buffered its lines. Each such trial's
   * message says so too.
   */
  public int missedDecisions() {
    return snapshot.missedDecisions();
  }

  /**
   * Returns a row for each trial, as RFC 4180 CSV. Text that a spreadsheet would run as a formula
   * gets a leading apostrophe; {@link #toJson} has it exactly. Undeclared metrics have their last
   * values. If those cannot be read, it warns and gives the rest.
   */
  public String toCsv() {
    return Exports.csv(ranked().masked(), run);
  }

  /**
   * Returns a row for each stored point of each metric of each trial, as CSV with the columns
   * {@code number}, {@code name}, {@code metric}, {@code step}, {@code time} and {@code value}.
   *
   * @throws KatibException if the histories cannot be read
   */
  public String toHistoryCsv() {
    StringBuilder text = new StringBuilder();
    try {
      HistoryTable.write(snapshot, run, text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  /**
   * Writes {@link #toHistoryCsv} to a file, without holding it in memory. The file is replaced only
   * once all has been read.
   *
   * @throws KatibException if the histories cannot be read, or the file cannot be written
   */
  public void saveHistory(Path file) {
    try {
      Disk.writeAtomically(
          Checks.notNull("file", file),
          out -> {
            Writer text = new BufferedWriter(new OutputStreamWriter(out, UTF_8));
            HistoryTable.write(snapshot, run, text);
            text.flush();
          });
    } catch (IOException e) {
      throw unsaved(file, e);
    }
  }

  /** Returns the experiment and its trials as JSON, with the metrics that {@link #toCsv} has. */
  public String toJson() {
    return Exports.json(ranked().masked(), run);
  }

  /** Returns a report with charts, as one page that needs no network. A notebook shows the same. */
  public String toHtml() {
    return HtmlReport.render(ranked(), run);
  }

  /**
   * Writes a file in the format that its name ends with: {@code .html}, {@code .csv} or {@code
   * .json}.
   *
   * @throws KatibException if it cannot be written
   */
  public void save(Path file) {
    String name = Checks.notNull("file", file).toString();
    String text =
        switch (name.substring(name.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT)) {
          case "html", "htm" -> toHtml();
          case "csv" -> toCsv();
          case "json" -> toJson();
          default ->
              throw new IllegalArgumentException(
                  "Cannot tell the format of "
                      + Names.quote(name)
                      + ". End it with .html, .csv or .json.");
        };
    try {
      Files.write(file, text.getBytes(UTF_8));
    } catch (IOException e) {
      throw unsaved(file, e);
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ExperimentResult that
        && snapshot.study().equals(that.snapshot.study())
        && state() == that.state()
        && message().equals(that.message())
        && snapshot.trials().equals(that.snapshot.trials());
  }

  @Override
  public int hashCode() {
    return Objects.hash(name(), state(), snapshot.trials());
  }

  /** Returns a table of the trials, and the best one's parameters. */
  @Override
  public String toString() {
    return isDirected()
        ? TextTable.render(snapshot) + run.whereKept(snapshot)
        : TextTable.unranked(snapshot);
  }

  private TrialResult view(TrialRecord trial) {
    return new TrialResult(run, snapshot.study(), trial, () -> repeats.get().of(trial));
  }

  /** Returns the snapshot for a use that depends on which way the objective is better. */
  Snapshot ranked() {
    if (!isDirected()) {
      throw new KatibException(
          "Cannot rank the trials of "
              + name()
              + ": its file does not say whether "
              + Names.quote(snapshot.study().goal().metric())
              + " is minimized or maximized. Use ExperimentResult.load(file, spec), or"
              + " startFrom(file).");
    }
    return snapshot;
  }

  private boolean isDirected() {
    return !(run instanceof Imported imported) || imported.isDirected();
  }

  private static KatibException unsaved(Path file, IOException e) {
    return new KatibException(
        "Cannot save the result to "
            + file
            + ": "
            + e
            + ". Check that its folder exists and can be written.",
        e);
  }
}
