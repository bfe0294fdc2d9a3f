package io.katib4j.dl4j;

import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.nd4j.evaluation.IEvaluation;
import org.nd4j.linalg.activations.IActivation;
import org.nd4j.linalg.dataset.api.MultiDataSet;

/** What the listener needs of a model, whichever of DL4J's three kinds it is. */
interface Network {
  Object model();

  /** Returns the names of the outputs, in the order of the labels. */
  List<String> outputs();

  /** Returns an output's activation function, if the model tells it. */
  default @Nullable IActivation activation(int output) {
    return null;
  }

  /** Feeds a minibatch to each output's evaluations. */
  void evaluate(MultiDataSet batch, Map<Integer, List<IEvaluation<?>>> evaluations);

  /** Returns a minibatch's mean loss. */
  double score(MultiDataSet batch);

  void save(File file) throws IOException;
}
