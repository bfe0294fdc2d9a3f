package io.katib4j.dl4j;

import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.nd4j.evaluation.IEvaluation;

/** A named number that a user's evaluation of one of a model's outputs gives. */
final class Measure<E extends IEvaluation<?>> {
  final String name;
  final int output;
  private final Supplier<E> evaluations;
  private final ToDoubleFunction<E> reading;

  Measure(String name, int output, Supplier<E> evaluations, ToDoubleFunction<E> reading) {
    this.name = name;
    this.output = output;
    this.evaluations = evaluations;
    this.reading = reading;
  }

  Running start() {
    E evaluation = evaluations.get();
    return new Running(evaluation, () -> reading.applyAsDouble(evaluation));
  }

  /** The evaluation of one pass. */
  static final class Running {
    final IEvaluation<?> evaluation;
    final DoubleSupplier value;

    /** Whether it looks for the columns on axis 1, as DL4J's own do unless they are told. */
    final boolean wantsRows;

    Running(IEvaluation<?> evaluation, DoubleSupplier value) {
      this.evaluation = evaluation;
      this.value = value;
      this.wantsRows = hasDefaultAxis(evaluation);
    }

    private static boolean hasDefaultAxis(IEvaluation<?> evaluation) {
      try {
        // Each of DL4J's evaluations has this method, but no type that they share does.
        return Integer.valueOf(1)
            .equals(evaluation.getClass().getMethod("getAxis").invoke(evaluation));
      } catch (ReflectiveOperationException e) {
        return false;
      }
    }
  }
}
