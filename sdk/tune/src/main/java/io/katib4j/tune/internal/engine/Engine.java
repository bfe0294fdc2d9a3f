package io.katib4j.tune.internal.engine;

import static java.util.Objects.requireNonNull;

import com.google.common.math.LongMath;
import io.katib4j.internal.Clock;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.search.Forecast;
import io.katib4j.tune.internal.search.Points;
import io.katib4j.tune.internal.search.RemainingBudget;
import io.katib4j.tune.internal.search.Result;
import io.katib4j.tune.internal.search.Searcher;
import io.katib4j.tune.internal.search.TrialCost;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Study;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What to try next, who goes on, and when to end. All are functions of the study, its seed and the
 * trials so far, so a driver may keep one engine or build one for each question. Only its {@link
 * EarlyStopper} is safe for use from several threads.
 */
public final class Engine {
  private final NavigableMap<Integer, TrialRecord> trials = new TreeMap<>();
  private final Clock clock;
  private final long startedNanos;
  private final long spentMillis;
  private final EarlyStopper stopper;

  /** The trials that were cut short, which run again before any new one. */
  private final Deque<TrialRecord> waiting = new ArrayDeque<>();

  private int unfinished;
  private Study study;
  private Searcher searcher;
  private Tally tally;

  /**
   * Goes on from any trials, including those that another service proposed.
   *
   * @param spentMillis how much of the time budget is used by now
   * @throws IllegalArgumentException if we have no sampler for the study
   */
  public Engine(
      Study study, List<TrialRecord> trials, long spentMillis, EarlyStopper stopper, Clock clock) {
    this.stopper = stopper;
    this.study = Algorithms.seeded(study);
    this.clock = clock;
    this.startedNanos = clock.nanos();
    this.spentMillis = spentMillis;
    trials.forEach(trial -> this.trials.put(trial.number(), trial));
    replay();
  }

  /** Goes on from an earlier stretch of running, whose unfinished trials were cut short. */
  public static Engine reopen(
      Study study, List<TrialRecord> trials, long spentMillis, Clock clock) {
    List<TrialRecord> cut = trials.stream().map(TrialRecord::interrupted).toList();
    Engine engine =
        new Engine(
            study, cut, Math.max(spentMillis, busyMillis(trials)), new EarlyStopper(study), clock);
    cut.stream().filter(trial -> !trial.state().isFinished()).forEach(engine.waiting::add);
    return engine;
  }

  /** Takes back a trial that was not cut short after all. */
  public void adopt(TrialRecord running) {
    waiting.removeIf(each -> each.number() == running.number());
    trials.put(running.number(), running);
  }

  /** Returns whether a trial may yet start, now or once others have ended. */
  public boolean mayBeginLater() {
    return !waiting.isEmpty() || (hasRoom() && ending() == null);
  }

  public EarlyStopper stopper() {
    return stopper;
  }

  public List<TrialRecord> trials() {
    return List.copyOf(trials.values());
  }

  /** Returns the most trials that a study can have, or Long.MAX_VALUE if there is no end. */
  public static long capacity(Study study) {
    return LongMath.saturatedMultiply(new Points(study).capacity(), study.protocol().repeats());
  }

  /** Returns the time in which at least one of the finished trials ran. */
  public static long busyMillis(List<TrialRecord> trials) {
    long spent = 0;
    long until = 0;
    for (TrialRecord trial :
        trials.stream()
            .filter(each -> each.startedMillis() != 0)
            .sorted(Comparator.comparingLong(TrialRecord::startedMillis))
            .toList()) {
      spent += Math.max(0, trial.finishedMillis() - Math.max(until, trial.startedMillis()));
      until = Math.max(until, trial.finishedMillis());
    }
    return spent;
  }

  public void setBudget(Budget budget) {
    study = study.withBudget(budget);
  }

  public int nextNumber() {
    return trials.isEmpty() ? 1 : trials.lastKey() + 1;
  }

  /**
   * Returns whether every point has all its trials, finished or not, so that none can be proposed.
   */
  public boolean isExhausted() {
    return searcher.isExhausted() && tally.allocator.any() == null;
  }

  /** Returns how many trials of the same point came before one that has been {@link #put}. */
  public int repeatOf(TrialRecord trial) {
    return tally.allocator.repeats.of(trial);
  }

  /** Returns whether both the number of trials and the space allow one more. */
  public boolean hasRoom() {
    return trials.size() < study.budget().maxTrials() && !isExhausted();
  }

  /**
   * Returns the next trial's parameters, and the same again until a trial is {@link #put}.
   *
   * @throws IllegalStateException if the space {@link #isExhausted}
   */
  public Map<String, String> propose() {
    if (isExhausted()) {
      throw new IllegalStateException(
          "Every point of the space of " + study.name() + " has a trial.");
    }
    Budget budget = study.budget();
    Long time = budget.timeMillis();
    searcher.allow(
        new RemainingBudget(
            time == null ? Double.POSITIVE_INFINITY : (double) (time - spent()),
            spent(),
            Math.ceil(
                (double) (budget.maxTrials() - trials.size())
                    / Math.max(1, budget.parallelTrials()))));
    RepeatAllocator allocator = tally.allocator;
    Map<String, String> again =
        isExploring()
            ? allocator.meanwhile(study.budget(), spent())
            : allocator.toSettle(study.budget());
    // Katib takes as many trials as it asks for, or none.
    return again != null
        ? again
        : searcher.isExhausted() ? requireNonNull(allocator.any()) : searcher.propose();
  }

  /**
   * Returns whether a trial may start. An ending lets running trials finish, and so also those that
   * were cut short.
   */
  public boolean canBegin() {
    return !waiting.isEmpty()
        || (ending() == null
            && hasRoom()
            && (isExploring() || tally.allocator.toSettle(study.budget()) != null));
  }

  /**
   * Returns a trial that starts now, to be {@link #put}: one that was cut short, or else the next.
   */
  public TrialRecord begin() {
    TrialRecord again = waiting.poll();
    int number = again != null ? again.number() : nextNumber();
    return TrialRecord.open(
        number,
        study.name() + "-t" + number,
        TrialState.RUNNING,
        "",
        again != null ? again.parameters() : propose(),
        clock.millis());
  }

  /** Returns how the experiment has ended, or null while a trial is unfinished or can start. */
  public @Nullable Ending conclusion() {
    return unfinished == 0 ? ending() : null;
  }

  /** Adds a trial, or replaces the one with its number. */
  public void put(TrialRecord trial) {
    TrialRecord old = trials.put(trial.number(), trial);
    if (old == null || (!old.state().isFinished() && old.parameters().equals(trial.parameters()))) {
      unfinished -= old == null ? 0 : 1;
      learn(trial);
    } else if (!old.equals(trial)) {
      // A sampler cannot forget.
      replay();
    }
  }

  /** Returns why no more trials should start, or null if they should. */
  public @Nullable Ending ending() {
    return tally.ending(study.budget(), spent());
  }

  /** Returns how much of the time budget is used. */
  public long spent() {
    return spentMillis + clock.since(startedNanos).toMillis();
  }

  private boolean isExploring() {
    return !searcher.isExhausted() && !tally.isImpatient();
  }

  /** Returns the early stopper's forecasts by the trials' parameters. */
  private Map<Map<String, String>, Forecast> forecasts() {
    Map<String, Forecast> byName = stopper.forecasts();
    Map<Map<String, String>, Forecast> forecasts = new HashMap<>();
    if (!byName.isEmpty()) {
      for (TrialRecord trial : trials.values()) {
        forecasts.compute(trial.parameters(), (key, old) -> byName.getOrDefault(trial.name(), old));
      }
    }
    return forecasts;
  }

  private void replay() {
    searcher = new Searcher(study);
    searcher.foresee(this::forecasts);
    tally = new Tally(study);
    unfinished = 0;
    trials.values().forEach(this::learn);
  }

  private void learn(TrialRecord trial) {
    tally.add(trial);
    unfinished += trial.state().isFinished() ? 0 : 1;
    boolean isRepeat = repeatOf(trial) > 0;
    if (isRepeat || study.protocol().isBaseline(trial.parameters())) {
      stopper.exempt(trial.name());
    } else if (trial.state() == TrialState.FAILED) {
      stopper.disqualify(trial.name());
    }
    if (isRepeat) {
      // The search compares first runs, which all have one seed.
      return;
    }
    if (trial.state().isFinished()) {
      Goal goal = study.goal();
      Result result =
          Result.of(
              goal,
              trial.judged(goal, goal.judged()),
              trial.state() == TrialState.EARLY_STOPPED,
              false);
      // No point on a noisy bound could be shown to meet it, so the search aims inside.
      Arrays.setAll(
          result.violations(), i -> result.violations()[i] + tally.allocator.repeats.clearance(i));
      searcher.tell(trial.parameters(), result);
      if (trial.state() != TrialState.FAILED) {
        double cost = trial.values(goal).getOrDefault(study.protocol().cost(), Double.NaN);
        searcher.charge(
            trial.parameters(),
            new TrialCost(cost, trial.duration(clock).toMillis()),
            result.partial());
      }
    } else {
      searcher.adopt(trial.parameters());
    }
  }
}
