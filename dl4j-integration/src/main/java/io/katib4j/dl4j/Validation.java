package io.katib4j.dl4j;

import io.katib4j.TrialStoppedException;
import io.katib4j.internal.Log;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;
import org.nd4j.linalg.factory.Nd4j;

/** Measures a model after an epoch. What it cannot measure is a warning, and training goes on. */
final class Validation {
  private final Options options;
  private final Set<String> warned = new HashSet<>();

  Validation(Options options) {
    this.options = options;
  }

  /** Adds to {@code values}, and returns whether everything could be measured. */
  boolean measure(Network network, Map<String, Double> values) {
    // Shuffling and users' functions may draw from the generator that dropout uses.
    org.nd4j.linalg.api.rng.Random random = Nd4j.getRandom();
    long root = random.rootState();
    long node = random.nodeState();
    try {
      boolean whole = options.validation == null || pass(options.validation, network, values);
      options.functions.forEach(
          (name, function) -> values.put(name, function.applyAsDouble(network.model())));
      return whole;
    } finally {
      random.setStates(root, node);
    }
  }

  /** It leaves the data rewound or used up, as it was, so the training iterator can serve. */
  private boolean pass(MultiDataSetIterator data, Network network, Map<String, Double> values) {
    try {
      Pass pass = new Pass(options, network);
      boolean rewound = data.hasNext();
      data.reset();
      if (!data.hasNext()) {
        throw new IllegalArgumentException("the validation iterator has no data");
      }
      while (data.hasNext()) {
        pass.add(data.next());
      }
      if (rewound) {
        data.reset();
      }
      pass.read(values);
      pass.failures.forEach(this::warn);
      return pass.failures.isEmpty();
    } catch (TrialStoppedException e) {
      throw e;
    } catch (RuntimeException e) {
      warn("any validation metric", e);
      return false;
    }
  }

  private void warn(String part, RuntimeException cause) {
    if (warned.add(part)) {
      Log.warn(
          "Cannot measure "
              + part
              + ", so training goes on without: "
              + cause
              + ". Check that the validation data has the form of the training data. With"
              + " fitFeaturized, featurize it too.");
    }
  }
}
