package io.katib4j.tune;

import io.katib4j.internal.Names;
import io.katib4j.internal.Values;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import java.util.Map;

/** A search algorithm and its settings, under Katib's names. Immutable. */
public final class Algorithm {
  final AlgorithmSpec spec;

  private Algorithm(AlgorithmSpec spec) {
    this.spec = spec;
  }

  /**
   * The default: picks and blends samplers by the space and the results so far. Only it learns
   * several objectives and constraints in full.
   */
  public static Algorithm auto() {
    return named(AlgorithmSpec.AUTO);
  }

  /** The tree-structured Parzen estimator, a cheap one for mixed spaces. */
  public static Algorithm tpe() {
    return named("tpe");
  }

  /** Independent random draws. */
  public static Algorithm random() {
    return named("random");
  }

  /** Every combination. Each range of doubles needs a step. */
  public static Algorithm grid() {
    return named("grid");
  }

  /** A Sobol sequence, which covers a space more evenly than random draws. */
  public static Algorithm sobol() {
    return named("sobol");
  }

  /** CMA-ES, for two or more numeric parameters and a large budget. */
  public static Algorithm cmaes() {
    return named("cmaes");
  }

  /** A Gaussian process, for smooth objectives whose trials are costly. */
  public static Algorithm bayesianOptimization() {
    return named("bayesianoptimization");
  }

  /**
   * Hyperband: many short trials, of which the best third run again with three times as much of a
   * resource, and so on. The setting {@code eta} changes that factor.
   *
   * @param resource the numeric parameter that sets a trial's length, such as {@code "epochs"}
   * @param most its largest value, which only the best trials get
   */
  public static Algorithm hyperband(String resource, double most) {
    // Written as a search file has it, so that both make the same spec.
    return named("hyperband")
        .setting("resource_name", resource)
        .setting("r_l", most == (long) most ? Long.toString((long) most) : Double.toString(most));
  }

  /** Any algorithm by its name in Katib, including those that only a cluster has. */
  public static Algorithm named(String name) {
    return new Algorithm(new AlgorithmSpec(Names.checkStorable("algorithm name", name), Map.of()));
  }

  /** Returns a copy with a seed from 0 to 2<sup>32</sup> - 1, which repeats a sequential run. */
  public Algorithm seed(long seed) {
    return setting(AlgorithmSpec.SEED, seed);
  }

  /** Returns a copy with one of the algorithm's settings, by its name in Katib. */
  public Algorithm setting(String name, Object value) {
    return new Algorithm(
        spec.with(
            Names.checkStorable("setting name", name), Values.text("The setting " + name, value)));
  }

  @Override
  public String toString() {
    return spec.name() + (spec.settings().isEmpty() ? "" : spec.settings().toString());
  }
}
