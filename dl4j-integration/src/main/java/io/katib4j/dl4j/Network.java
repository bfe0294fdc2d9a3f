package io.katib4j.dl4j;

import java.io.File;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.api.MultiDataSet;

/** What the listener needs of a model, whichever of DL4J's three kinds it is. */
interface Network {
  Object model();

  /** Returns the outputs, in the order of the labels. */
  List<Output> outputs();

  /** Returns each output's predictions for a minibatch. */
  INDArray[] predict(MultiDataSet batch);

  /** Returns the mask that an output's loss is under. */
  default @Nullable INDArray mask(MultiDataSet batch, int output) {
    return at(batch.getLabelsMaskArrays(), output);
  }

  /** Returns a minibatch's mean loss, without the penalty of regularization. */
  double score(MultiDataSet batch);

  void save(File file) throws IOException;

  /** Returns one of a minibatch's labels or masks, if it has it. */
  static @Nullable INDArray at(INDArray @Nullable [] arrays, int index) {
    return arrays == null || index >= arrays.length ? null : arrays[index];
  }
}
