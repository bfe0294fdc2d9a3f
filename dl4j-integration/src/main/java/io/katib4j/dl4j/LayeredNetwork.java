package io.katib4j.dl4j;

import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.deeplearning4j.nn.api.Layer;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.api.layers.IOutputLayer;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.layers.RnnLossLayer;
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
    return mask == null && batch.numFeatureArrays() == 1 && settings(output) instanceof RnnLossLayer
        ? batch.getFeaturesMaskArray(0)
        : mask;
  }

  @Override
  public double score(MultiDataSet batch) {
    try {
      if (model instanceof ComputationGraph) {
        ComputationGraph graph = (ComputationGraph) model;
        boolean plain =
            IntStream.range(0, graph.getNumOutputArrays())
                .allMatch(i -> graph.getOutputLayer(i) instanceof IOutputLayer);
        return plain ? graph.score(batch) : scoreWrapped(graph, batch);
      }
      return ((MultiLayerNetwork) model)
          .score(
              new DataSet(
                  batch.getFeatures(0),
                  Network.at(batch.getLabels(), 0),
                  batch.getFeaturesMaskArray(0),
                  batch.getLabelsMaskArray(0)));
    } finally {
      clear();
    }
  }

  @Override
  public boolean isMisscored() {
    int outputs =
        model instanceof ComputationGraph ? ((ComputationGraph) model).getNumOutputArrays() : 1;
    return IntStream.range(0, outputs)
        .mapToObj(this::settings)
        .anyMatch(
            layer ->
                layer instanceof RnnLossLayer
                    && ((RnnLossLayer) layer).getRnnDataFormat() == RNNFormat.NWC);
  }

  /** A graph trains through a frozen output layer, but its score() is then 0. */
  private static double scoreWrapped(ComputationGraph graph, MultiDataSet batch) {
    graph.setLayerMaskArrays(batch.getFeaturesMaskArrays(), batch.getLabelsMaskArrays());
    graph.feedForward(batch.getFeatures(), false, false);
    double score = graph.calcRegularizationScore(true);
    for (int i = 0; i < graph.getNumOutputArrays(); i++) {
      Layer layer = graph.getOutputLayer(i);
      while (layer instanceof BaseWrapperLayer) {
        layer = ((BaseWrapperLayer) layer).getUnderlying();
      }
      ((IOutputLayer) layer).setLabels(batch.getLabels(i));
      score += ((IOutputLayer) layer).computeScore(0, false, LayerWorkspaceMgr.noWorkspaces());
    }
    return score;
  }

  private org.deeplearning4j.nn.conf.layers.Layer settings(int output) {
    Layer layer =
        model instanceof ComputationGraph
            ? ((ComputationGraph) model).getOutputLayer(output)
            : ((MultiLayerNetwork) model).getOutputLayer();
    return OutputLayers.unwrap(layer.conf().getLayer());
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
