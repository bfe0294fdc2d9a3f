package io.katib4j.dl4j;

import io.katib4j.KatibException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.nd4j.evaluation.IEvaluation;
import org.nd4j.linalg.dataset.api.MultiDataSet;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;
import org.nd4j.linalg.factory.Nd4j;

/** Measures a model after an epoch, in one pass over the validation data. */
final class Validation {
  private final Options options;
  private @Nullable List<Measure<?>> measures;

  Validation(Options options) {
    this.options = options;
  }

  void measure(Network network, Map<String, Double> values) {
    // Shuffling and users' functions may draw from the generator that dropout uses.
    org.nd4j.linalg.api.rng.Random random = Nd4j.getRandom();
    long root = random.rootState();
    long node = random.nodeState();
    try {
      if (options.validation != null) {
        pass(options.validation, network, values);
      }
      options.functions.forEach(
          (name, function) -> values.put(name, function.applyAsDouble(network.model())));
    } finally {
      random.setStates(root, node);
    }
  }

  /** It leaves the data rewound or used up, as it was, so the training iterator can serve. */
  private void pass(MultiDataSetIterator data, Network network, Map<String, Double> values) {
    boolean rewound = data.hasNext();
    data.reset();
    if (!data.hasNext()) {
      throw new KatibException(
          "Cannot validate: the validation iterator has no data. Check how it is split off.");
    }
    MultiDataSet first = data.next();
    Map<Integer, List<IEvaluation<?>>> evaluations = new HashMap<>();
    List<Consumer<Map<String, Double>>> readers = new ArrayList<>();
    for (Measure<?> measure : measures(network, first)) {
      readers.add(
          measure.join(evaluations.computeIfAbsent(measure.output, key -> new ArrayList<>())));
    }
    boolean scored = options.wants(Metric.VALIDATION_LOSS);
    Mean loss = new Mean();
    for (MultiDataSet batch = first; batch != null; batch = data.hasNext() ? data.next() : null) {
      if (!evaluations.isEmpty()) {
        network.evaluate(batch, evaluations);
      }
      if (scored) {
        loss.add(network.score(batch), batch.getFeatures(0).size(0));
      }
    }
    if (scored) {
      values.put(options.name(Metric.VALIDATION_LOSS), loss.take());
    }
    readers.forEach(reader -> reader.accept(values));
    if (rewound) {
      data.reset();
    }
  }

  private List<Measure<?>> measures(Network network, MultiDataSet batch) {
    if (measures == null) {
      List<String> outputs = network.outputs();
      int needed =
          options.measures.stream().mapToInt(measure -> measure.output + 1).max().orElse(0);
      if (needed > outputs.size() || batch.numLabelsArrays() < outputs.size()) {
        throw new KatibException(
            "Cannot validate: the model has the outputs "
                + outputs
                + ", the data has "
                + batch.numLabelsArrays()
                + " label arrays, and evaluation(...) needs "
                + needed
                + " outputs. Make them agree.");
      }
      measures = new ArrayList<>(StandardMeasures.of(options, network, batch));
      measures.addAll(options.measures);
    }
    return measures;
  }
}
