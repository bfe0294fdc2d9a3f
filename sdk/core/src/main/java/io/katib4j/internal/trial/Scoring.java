package io.katib4j.internal.trial;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.katib4j.internal.Names;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.Point;
import io.katib4j.internal.log.PointLog;
import io.katib4j.internal.log.Points;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which step stands for a trial, what its other metrics were then, and whether it has reported
 * enough to be judged. It is in this module because a pod must tell Katib so with no host at hand.
 */
public final class Scoring implements Serializable {
  private static final long serialVersionUID = 1L;

  /** Which of a metric's values stands for a trial. */
  public enum Pick {
    MIN,
    MAX,
    LATEST
  }

  /**
   * What Katib is told of a trial that must not win. It fails a trial with no value, may rank NaN
   * best, and its services square what they are given.
   */
  private static final double WORST = 1e38;

  public final String objective;
  private final boolean maximize;
  private final @Nullable Double target;
  private final Pick pick;
  private final ArrayList<String> additional;
  private final ArrayList<String> required;
  private final HashMap<String, Pick> chosen;

  /**
   * Makes the rules.
   *
   * @param target the value that ends the experiment
   * @param additional the metrics to note at the objective's step
   * @param required the objectives and the constrained metrics
   * @param chosen the strategies that the user set
   */
  public Scoring(
      String objective,
      boolean maximize,
      @Nullable Double target,
      Pick pick,
      List<String> additional,
      List<String> required,
      Map<String, Pick> chosen) {
    this.objective = objective;
    this.maximize = maximize;
    this.target = target;
    this.pick = pick;
    this.additional = new ArrayList<>(additional);
    this.required = new ArrayList<>(required);
    this.chosen = new HashMap<>(chosen);
  }

  /** Returns the objective, and then the additional metrics. */
  public List<String> tracked() {
    return Stream.concat(Stream.of(objective), additional.stream()).collect(Collectors.toList());
  }

  /** Returns the objective, and then the metrics of further objectives and of constraints. */
  public List<String> judged() {
    return List.copyOf(required);
  }

  /**
   * Adds the {@link TrialMarks} of a trial that has returned, or returns why it cannot be judged.
   *
   * @param scored whether its objective is one that returns its score
   * @param score what that returned and reported, or null if it was left by a stop
   */
  public @Nullable String conclude(
      Journal journal, boolean stopped, int missed, boolean scored, @Nullable Double score)
      throws IOException {
    Map<String, Double> marks = new LinkedHashMap<>();
    synchronized (journal) {
      Reading reading = new Reading(score);
      PointLog.read(journal.log(), reading::note);
      reading.settle();
      if (!additional.isEmpty() && reading.picked != null) {
        PointLog.read(journal.log(), reading::match);
      }
      boolean skipped = stopped && !reading.metrics.containsKey(objective);
      String failure = skipped ? null : reading.shortfall(stopped);
      if (failure != null) {
        return failure;
      }

      if (stopped) {
        marks.put(TrialMarks.STOPPED, (double) reading.trainedTo());
      } else if (reading.picked != null && reading.picked.step != reading.trainedTo()) {
        marks.put(TrialMarks.LENGTH, (double) reading.trainedTo());
      }
      if (reading.diverged != null) {
        marks.put(TrialMarks.DIVERGED, (double) reading.diverged.step);
      }
      if (missed > 0) {
        marks.put(TrialMarks.MISSED, (double) missed);
      }
      Point picked = reading.picked;
      if (picked == null) {
        marks.put(TrialMarks.STAND_IN, worst());
      } else if (scored) {
        double value = reading.returned != null ? reading.returned.value() : picked.value();
        marks.put(TrialMarks.SCORE, value);
        // Katib would end the experiment on the folds that a stopped trial got to.
        marks.put(TrialMarks.STAND_IN, stopped && reachesTarget(value) ? worst() : value);
      }
      additional.forEach(
          name -> marks.put(TrialMarks.atObjective(name), reading.atObjective(name, Double.NaN)));
      // Last, so that it shows a log to be whole.
      marks.put(TrialMarks.STEP, (double) (picked == null ? TrialMarks.NO_STEP : picked.step));
      for (Map.Entry<String, Double> mark : marks.entrySet()) {
        if (Double.isFinite(mark.getValue())) {
          journal.add(
              mark.getKey(),
              0,
              System.currentTimeMillis() * 1000,
              Points.DOUBLE,
              Double.doubleToRawLongBits(mark.getValue()));
        }
      }
    }
    return null;
  }

  private double worst() {
    return maximize ? -WORST : WORST;
  }

  private boolean reachesTarget(double value) {
    return target != null && (maximize ? value >= target : value <= target);
  }

  /**
   * Returns what a trial lacks, or null if nothing.
   *
   * @param reported the metrics that it reported
   * @param finite those of them that had a finite value
   * @param stopped whether it was stopped, and so need not have got as far as its other metrics
   */
  public @Nullable String missing(
      Collection<String> reported, Collection<String> finite, boolean stopped) {
    String subject = "The objective metric " + Names.quote(objective);
    if (!reported.contains(objective)) {
      String nearest = Names.nearest(objective, reported);
      return subject
          + " was never reported. "
          + (nearest != null
              ? "The nearest name that was reported is " + Names.quote(nearest) + "."
              : reported.isEmpty()
                  ? "Nothing was."
                  : "These were: " + reported.stream().limit(20).collect(Collectors.toList()) + ".")
          + " Call trial.reportMetric("
          + Names.quote(objective)
          + ", value) before the objective returns, or pass Objective.scored(...) to have the"
          + " returned value count.";
    }
    if (!finite.contains(objective)) {
      return subject
          + " was never finite: every value was NaN or infinite. Training has probably diverged"
          + " with these parameters.";
    }
    for (String metric : required) {
      if (!stopped && !finite.contains(metric)) {
        return reported.contains(metric)
            ? notFinite(metric)
            : needs(metric) + ", which was never reported." + Names.suggestion(metric, reported);
      }
    }
    return null;
  }

  private static String needs(String metric) {
    return "An objective or a constraint needs the metric " + Names.quote(metric);
  }

  private static String notFinite(String metric) {
    return needs(metric) + ", which was NaN or infinite at the step that counts.";
  }

  /** A log, read once for the objective's point and again for those that go with it. */
  private final class Reading {
    final Map<String, Metric> metrics = new LinkedHashMap<>();
    @Nullable Point picked;

    /** The point from which the objective stayed not finite. */
    @Nullable Point diverged;

    /** The objective's point that is the returned score. */
    @Nullable Point returned;

    private final @Nullable Double score;
    private @Nullable Point beforeReturned;

    /** Whether the objective's value is of the whole run, and of no step in it. */
    private boolean ofWholeRun;

    private double pickedValue;
    private long pickedOrdinal;

    /**
     * Which of the objective's points at its step is the picked one. 0 until the second reading is
     * there.
     */
    private long pickedVisit;

    private boolean pastPicked;

    Reading(@Nullable Double score) {
      this.score = score;
    }

    void note(Point point) {
      Metric metric =
          metrics.computeIfAbsent(
              point.name, name -> new Metric(point, metrics.containsKey(objective)));
      double value = Points.toDouble(point.kind, point.bits);
      boolean finite = Double.isFinite(value);
      if (score != null && point.counted && point.name.equals(objective) && score.equals(value)) {
        returned = point;
        beforeReturned = metric.reports == 0 ? null : metric.last;
      }
      metric.rounds |= metric.reports > 0 && point.step <= metric.last.step;
      metric.reports +=
          point.counted ? point.step - (metric.reports == 0 ? 0 : metric.last.step) : 1;
      metric.last = point;
      metric.finite |= finite;
      metric.hasSteps |= !point.counted;
      if (!point.name.equals(objective)) {
        return;
      }
      diverged = finite ? null : requireNonNullElse(diverged, point);
      if (finite
          && (picked == null
              || pick == Pick.LATEST
              || (pick == Pick.MIN ? value < pickedValue : value > pickedValue))) {
        picked = point;
        pickedValue = value;
        pickedOrdinal = metric.reports;
      }
    }

    /**
     * Lets a returned score stand. One that repeats the best of the reported values, which the last
     * is not, is that step's: the code has returned its best epoch.
     */
    void settle() {
      Metric lead = metrics.get(objective);
      ofWholeRun = lead != null && !lead.hasSteps && lead.reports == 1;
      if (returned == null || picked == null) {
        return;
      }
      diverged = null;
      boolean repeatsBest =
          picked.micros < returned.micros
              && pickedValue == returned.value()
              && beforeReturned != null
              && Points.toDouble(beforeReturned.kind, beforeReturned.bits) != pickedValue;
      if (!repeatsBest) {
        picked = returned;
        ofWholeRun = true;
      }
    }

    /** Returns the objective's last step, of which a returned score is none. */
    long trainedTo() {
      Metric lead = metrics.get(objective);
      return beforeReturned != null ? beforeReturned.step : lead == null ? 0 : lead.last.step;
    }

    void match(Point point) {
      Metric metric = requireNonNull(metrics.get(point.name));
      Metric lead = requireNonNull(metrics.get(objective));
      Point best = requireNonNull(picked);
      if (point.name.equals(objective)) {
        pastPicked = pickedVisit > 0;
        lead.visits += point.step == best.step ? 1 : 0;
        pickedVisit = point.micros == best.micros ? lead.visits : pickedVisit;
        return;
      }
      boolean matches;
      if (ofWholeRun) {
        matches = true;
      } else if (metric.hasSteps && lead.hasSteps) {
        metric.visits += point.step == best.step ? 1 : 0;
        // Steps that start over, as with each fold, come by that one more than once.

        matches =
            point.step <= best.step
                && (metric.matched == null || point.step >= metric.matched.step)
                && !(lead.rounds && pickedVisit > 0 && metric.visits > pickedVisit);
      } else if (Math.abs(metric.reports - lead.reports) <= 1) {
        matches = (point.counted ? point.step : ++metric.visits) <= pickedOrdinal;
      } else {
        // It counts at another pace than the objective, so its number says nothing.
        boolean trails = metric.startedLater && metric.reports < lead.reports;
        matches =
            pickedVisit == 0
                || (trails && !pastPicked)
                || (metric.reports == 1 && !metric.hasSteps);
      }
      metric.matched = matches ? point : metric.matched;
    }

    double atObjective(String name, double otherwise) {
      Metric metric = metrics.get(name);
      return metric == null || metric.matched == null ? otherwise : metric.matched.value();
    }

    @Nullable String shortfall(boolean stopped) {
      String missing =
          missing(
              metrics.keySet(),
              metrics.keySet().stream()
                  .filter(name -> requireNonNull(metrics.get(name)).finite)
                  .collect(Collectors.toSet()),
              stopped);
      if (missing != null) {
        return missing;
      }
      if (score != null && !Double.isFinite(score)) {
        return "The objective returned "
            + score
            + " as its score. Training has probably diverged with these parameters.";
      }
      if (pick == Pick.LATEST && diverged != null) {
        return "The trial diverged: from step "
            + diverged.step
            + " on, the objective metric "
            + Names.quote(objective)
            + " was NaN or infinite, and its latest value counts.";
      }
      // An older value must not stand in for one that was not finite.
      for (String name : required) {
        Metric metric = metrics.get(name);
        Pick own = chosen.get(name);
        if (metric != null
            && !Double.isFinite(
                own == null
                    ? atObjective(name, 0)
                    : own == Pick.LATEST ? metric.last.value() : 0)) {
          return notFinite(name);
        }
      }
      return null;
    }
  }

  private static final class Metric {
    /** Whether it was first reported after the objective. */
    final boolean startedLater;

    Point last;
    long reports;
    boolean finite;
    boolean hasSteps;

    /** Whether a step has come again, or gone back. */
    boolean rounds;

    /** How often the second reading has met it: at the objective's step, if both have steps. */
    long visits;

    @Nullable Point matched;

    Metric(Point first, boolean startedLater) {
      last = first;
      this.startedLater = startedLater;
    }
  }
}
