package io.katib4j.benchmarks;

import io.katib4j.benchmarks.Task.Training;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.SplittableRandom;

/**
 * A search with a budget of steps. The running trials take turns, a step each.
 *
 * @param curves whether a trial reports each step, or only its best, which then costs one
 */
record Race(boolean curves, int trainings, int parallel) {
  /** Of a search that has no finite loss yet, or none that is of any use. */
  static final double WORST_REGRET = 2;

  /**
   * Returns the regret of the model that looked best, after each full training's worth of steps.
   */
  double[] run(Window window, Tuner tuner) {
    int length = curves ? window.task.length() : 1;
    SplittableRandom random = new SplittableRandom(~window.seed);
    Deque<Runner> running = new ArrayDeque<>();
    double[] regrets = new double[trainings];
    double least = Double.POSITIVE_INFINITY;
    double regret = WORST_REGRET;
    int started = 0;
    for (int spent = 0; spent < trainings * length; spent++) {
      double[] values;
      while (running.size() < parallel && (values = tuner.ask(started + 1)) != null) {
        Training training = window.task.train(window.place(values), random);
        running.add(new Runner(++started, curves ? training : training.bestOnly()));
      }
      Runner next = running.poll();
      if (next != null) {
        if (next.training.seen()[next.step] < least) {
          least = next.training.seen()[next.step];
          regret = Math.min(WORST_REGRET, next.training.regret()[next.step]);
        }
        if (window.task.tellsProgress()) {
          tuner.progress(next.number, (double) next.step / next.training.seen().length);
        }
        if (next.advance(tuner)) {
          running.add(next);
        }
      }
      regrets[spent / length] = regret;
    }
    return regrets;
  }

  private static final class Runner {
    final int number;
    final Training training;
    int step;
    double least = Double.NaN;

    Runner(int number, Training training) {
      this.number = number;
      this.training = training;
    }

    /** Trains a step, and returns whether it goes on. */
    boolean advance(Tuner tuner) {
      double loss = training.seen()[step++];
      least = Double.compare(loss, least) < 0 ? loss : least;
      boolean stops = tuner.report(number, step, loss);
      boolean done = step == training.seen().length;
      if (stops || done) {
        tuner.tell(number, least, !done);
      }
      return !stops && !done;
    }
  }
}
