package io.katib4j.benchmarks;

import io.katib4j.benchmarks.Task.Training;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;

/**
 * A search with a budget of seconds, one trial at a time. One that ends too late does not count.
 */
record TimedRace(double seconds) {
  /** Gives the time of so many trials at random places. */
  static TimedRace of(Task task, int trials) {
    SplittableRandom random = new SplittableRandom(0);
    return new TimedRace(
        trials
            * DoubleStream.generate(
                    () ->
                        task.train(random.doubles(task.axes().length).toArray(), random).seconds())
                .limit(40)
                .average()
                .orElseThrow());
  }

  /** Returns the regret of the model that looked best, the trials, and the share of overrun. */
  double[] run(Window window, Tuner tuner) {
    SplittableRandom random = new SplittableRandom(~window.seed);
    double least = Double.POSITIVE_INFINITY;
    double regret = Race.WORST_REGRET;
    double spent = 0;
    int trial = 0;
    tuner.allow(seconds);
    for (double[] values; spent < seconds && (values = tuner.ask(++trial)) != null; ) {
      Training training = window.task.train(window.place(values), random).bestOnly();
      spent += training.seconds();
      if (spent <= seconds && training.seen()[0] < least) {
        least = training.seen()[0];
        regret = Math.min(Race.WORST_REGRET, training.regret()[0]);
      }
      tuner.spend(training.seconds());
      tuner.report(trial, 1, training.seen()[0]);
      tuner.tell(trial, training.seen()[0], false);
    }
    return new double[] {regret, trial, Math.max(0, spent / seconds - 1)};
  }
}
