package io.katib4j.dl4j;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.nd4j.evaluation.IEvaluation;

/** Named numbers that one evaluation of one of a model's outputs gives. */
final class Measure<E extends IEvaluation<?>> {
  final int output;
  final Map<String, ToDoubleFunction<E>> readings;
  private final Supplier<E> evaluations;

  Measure(int output, Supplier<E> evaluations, Map<String, ToDoubleFunction<E>> readings) {
    this.output = output;
    this.evaluations = evaluations;
    this.readings = readings;
  }

  /** Adds a new evaluation to {@code pass}, and returns what reads it once the pass is over. */
  Consumer<Map<String, Double>> join(List<IEvaluation<?>> pass) {
    E evaluation = evaluations.get();
    pass.add(evaluation);
    return values ->
        readings.forEach((name, reading) -> values.put(name, reading.applyAsDouble(evaluation)));
  }
}
