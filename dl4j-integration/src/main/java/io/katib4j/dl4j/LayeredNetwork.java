package io.katib4j.dl4j;

import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.deeplearning4j.nn.api.Layer;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.api.layers.IOutputLayer;
import org.deeplearning4j.nn.conf.layers.RnnLossLayer;
import org.deeplearning4j.nn.conf.layers.samediff.SameDiffOutputLayer;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.layers.wrapper.BaseWrapperLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.workspace.LayerWorkspaceMgr;
import org.deeplearning4j.util.ModelSerializer;
import org.jspecify.annotations.Nullable;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.api.MultiDataSet;

/** A MultiLayerNetwork or a ComputationGraph. */
final class LayeredNetwork implements Network {
  private final Model model;

  LayeredNetwork(Model model) {
    this.model = model;
  }

  @Override
  public Object model() {
    return model;
  }

  @Override
  public List<Output> outputs() {
    List<String> names =
        model instanceof ComputationGraph
            ? ((ComputationGraph) model).getConfiguration().getNetworkOutputs()
            : List.of("output");
    return IntStream.range(0, names.size())
        .mapToObj(i -> OutputLayers.describe(names.get(i), settings(i)))
        .collect(Collectors.toList());
  }

  @Override
  public INDArray[] predict(MultiDataSet batch) {
    try {
      if (model instanceof ComputationGraph) {
        return ((ComputationGraph) model)
            .output(false, batch.getFeatures(), batch.getFeaturesMaskArrays(), (INDArray[]) null);
      }
      return new INDArray[] {
        ((MultiLayerNetwork) model)
            .output(batch.getFeatures(0), false, batch.getFeaturesMaskArray(0), null)
      };
    } finally {
      clear();
    }
  }

  /**
   * Of the output layers, only RnnLossLayer takes the features' mask where the labels have none.
   */
  @Override
  public @Nullable INDArray mask(MultiDataSet batch, int output) {
    INDArray mask = Network.super.mask(batch, output);
    INDArray labels = Network.at(batch.getLabels(), output);
    if (mask != null
        && labels != null
        && mask.rank() == labels.rank()
        && OutputLayers.axis(settings(output)) == -1) {
      // The masks of sequences and images have their channels first, whatever the labels have.
      return mask.rank() == 3
          ? mask.permute(0, 2, 1)
          : mask.rank() == 4 ? mask.permute(0, 2, 3, 1) : mask;
    }
    return mask == null && batch.numFeatureArrays() == 1 && settings(output) instanceof RnnLossLayer
        ? batch.getFeaturesMaskArray(0)
        : mask;
  }

  @Override
  public double score(MultiDataSet batch) {
    try {
      if (isMisscored() || !IntStream.range(0, outputCount()).allMatch(this::addsPenalty)) {
        return scoreByLayer(batch);
      }
      double penalized =
          model instanceof ComputationGraph
              ? ((ComputationGraph) model).score(batch)
              : ((MultiLayerNetwork) model)
                  .score(
                      new DataSet(
                          batch.getFeatures(0),
                          Network.at(batch.getLabels(), 0),
                          batch.getFeaturesMaskArray(0),
                          batch.getLabelsMaskArray(0)));
      return penalized - penalty();
    } finally {
      clear();
    }
  }

  /** Puts right the score of the minibatch that is being trained on, where DL4J gets it wrong. */
  void mendScore() {
    if (!isMisscored()) {
      return;
    }
    double score = penalty() + sumOfLayers(true, i -> ((IOutputLayer) inner(i)).getLabels());
    if (model instanceof ComputationGraph) {
      ((ComputationGraph) model).setScore(score);
    } else {
      ((MultiLayerNetwork) model).setScore(score);
    }
  }

  private boolean isMisscored() {
    return IntStream.range(0, outputCount())
        .mapToObj(this::settings)
        .anyMatch(ChannelsLast::isMisscored);
  }

  /** For layers that DL4J scores wrongly, and for frozen outputs, whose graph it scores as 0. */
  private double scoreByLayer(MultiDataSet batch) {
    if (model instanceof ComputationGraph) {
      ComputationGraph graph = (ComputationGraph) model;
      graph.setLayerMaskArrays(batch.getFeaturesMaskArrays(), batch.getLabelsMaskArrays());
      graph.feedForward(batch.getFeatures(), false, false);
    } else {
      MultiLayerNetwork network = (MultiLayerNetwork) model;
      network.setInput(batch.getFeatures(0));
      network.setLayerMaskArrays(batch.getFeaturesMaskArray(0), batch.getLabelsMaskArray(0));
      network.feedForward(false, false);
    }
    return sumOfLayers(false, batch::getLabels);
  }

  /** A SameDiff layer divides the penalty by the size of the minibatch. */
  private boolean addsPenalty(int output) {
    return layer(output) instanceof IOutputLayer
        && !(settings(output) instanceof SameDiffOutputLayer);
  }

  /** Returns what L1, L2 and weight decay add to DL4J's score. */
  private double penalty() {
    return model instanceof ComputationGraph
        ? ((ComputationGraph) model).calcRegularizationScore(true)
        : ((MultiLayerNetwork) model).calcRegularizationScore(true);
  }

  /** Returns the sum of each output's loss on the input that it holds. */
  private double sumOfLayers(boolean training, IntFunction<INDArray> labels) {
    double score = 0;
    for (int i = 0; i < outputCount(); i++) {
      IOutputLayer layer = (IOutputLayer) inner(i);
      if (ChannelsLast.isMisscored(settings(i))) {
        score += ChannelsLast.score(layer, labels.apply(i));
      } else {
        layer.setLabels(labels.apply(i));
        score += layer.computeScore(0, training, LayerWorkspaceMgr.noWorkspaces());
      }
    }
    return score;
  }

  private int outputCount() {
    return model instanceof ComputationGraph ? ((ComputationGraph) model).getNumOutputArrays() : 1;
  }

  private Layer inner(int output) {
    Layer layer = layer(output);
    while (layer instanceof BaseWrapperLayer) {
      layer = ((BaseWrapperLayer) layer).getUnderlying();
    }
    return layer;
  }

  private Layer layer(int output) {
    return model instanceof ComputationGraph
        ? ((ComputationGraph) model).getOutputLayer(output)
        : ((MultiLayerNetwork) model).getOutputLayer();
  }

  private org.deeplearning4j.nn.conf.layers.Layer settings(int output) {
    return OutputLayers.unwrap(layer(output).conf().getLayer());
  }

  /** Masks that are left on the layers would meet the next unmasked minibatch. */
  private void clear() {
    if (model instanceof ComputationGraph) {
      ((ComputationGraph) model).clearLayerMaskArrays();
      ((ComputationGraph) model).clearLayersStates();
    } else {
      ((MultiLayerNetwork) model).clearLayerMaskArrays();
      ((MultiLayerNetwork) model).clearLayersStates();
    }
  }

  @Override
  public void save(File file) throws IOException {
    ModelSerializer.writeModel(model, file, true);
  }
}
