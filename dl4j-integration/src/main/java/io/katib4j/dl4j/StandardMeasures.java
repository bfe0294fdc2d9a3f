package io.katib4j.dl4j;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;
import org.nd4j.evaluation.IEvaluation;
import org.nd4j.evaluation.classification.Evaluation;
import org.nd4j.evaluation.classification.ROC;
import org.nd4j.evaluation.classification.ROCMultiClass;
import org.nd4j.evaluation.regression.RegressionEvaluation;
import org.nd4j.linalg.activations.IActivation;
import org.nd4j.linalg.activations.impl.ActivationIdentity;
import org.nd4j.linalg.activations.impl.ActivationSoftmax;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.api.MultiDataSet;

/** Chooses DL4J's evaluations for the wanted metrics, by what each output's labels look like. */
final class StandardMeasures {
  private static final Map<Metric, ToDoubleFunction<Evaluation>> CLASSES =
      Map.of(
          Metric.ACCURACY,
          Evaluation::accuracy,
          Metric.PRECISION,
          Evaluation::precision,
          Metric.RECALL,
          Evaluation::recall,
          Metric.F1,
          Evaluation::f1);
  private static final Map<Metric, ToDoubleFunction<RegressionEvaluation>> NUMBERS =
      Map.of(
          Metric.MSE,
          RegressionEvaluation::averageMeanSquaredError,
          Metric.MAE,
          RegressionEvaluation::averageMeanAbsoluteError,
          Metric.RMSE,
          RegressionEvaluation::averagerootMeanSquaredError,
          Metric.R2,
          RegressionEvaluation::averageRSquared);

  private final Options options;
  private final int output;
  private final String prefix;
  private final List<Measure<?>> measures = new ArrayList<>();

  private StandardMeasures(Options options, int output, String prefix) {
    this.options = options;
    this.output = output;
    this.prefix = prefix;
  }

  static List<Measure<?>> of(Options options, Network network, MultiDataSet batch) {
    List<String> outputs = network.outputs();
    List<Measure<?>> all = new ArrayList<>();
    boolean several = outputs.size() > 1;
    // Metrics that were asked of the only output apply whatever its labels are.
    boolean forced = options.metrics != null && !several;
    for (int i = 0; i < outputs.size(); i++) {
      StandardMeasures one = new StandardMeasures(options, i, several ? outputs.get(i) + "_" : "");
      INDArray labels = batch.getLabels(i);
      boolean classes = classifies(network.activation(i), labels);
      if (classes || forced) {
        one.add(Evaluation::new, CLASSES);
        if (labels.rank() < 2 || labels.size(1) <= 2) {
          one.add(ROC::new, Map.of(Metric.AUC, ROC::calculateAUC));
        } else {
          one.add(ROCMultiClass::new, Map.of(Metric.AUC, ROCMultiClass::calculateAverageAUC));
        }
      }
      if (!classes || forced) {
        one.add(RegressionEvaluation::new, NUMBERS);
      }
      all.addAll(one.measures);
    }
    return all;
  }

  private <E extends IEvaluation<?>> void add(
      Supplier<E> evaluations, Map<Metric, ToDoubleFunction<E>> offered) {
    Map<String, ToDoubleFunction<E>> readings = new LinkedHashMap<>();
    new EnumMap<>(offered)
        .forEach(
            (metric, reading) -> {
              if (options.wants(metric)) {
                readings.put(prefix + options.name(metric), reading);
              }
            });
    if (!readings.isEmpty()) {
      measures.add(new Measure<>(output, evaluations, readings));
    }
  }

  /**
   * One minibatch can mislead, as with smoothed labels or a run of zeros, so the model counts
   * first.
   */
  private static boolean classifies(@Nullable IActivation activation, INDArray labels) {
    boolean oneNumber =
        activation instanceof ActivationIdentity && labels.rank() > 1 && labels.size(1) == 1;
    return activation instanceof ActivationSoftmax || (!oneNumber && areClasses(labels));
  }

  /** One-hot rows, or one column of 0 and 1. */
  private static boolean areClasses(INDArray labels) {
    INDArray numbers = labels.castTo(DataType.DOUBLE);
    return numbers.mul(numbers.rsub(1)).amaxNumber().doubleValue() == 0
        && (labels.rank() < 2 || numbers.sum(1).maxNumber().doubleValue() <= 1);
  }
}
