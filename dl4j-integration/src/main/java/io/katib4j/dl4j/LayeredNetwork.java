package io.katib4j.dl4j;

import java.io.File;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.layers.BaseLayer;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.util.ModelSerializer;
import org.jspecify.annotations.Nullable;
import org.nd4j.evaluation.IEvaluation;
import org.nd4j.linalg.activations.IActivation;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.adapter.SingletonMultiDataSetIterator;
import org.nd4j.linalg.dataset.api.MultiDataSet;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;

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
  public List<String> outputs() {
    return model instanceof ComputationGraph
        ? ((ComputationGraph) model).getConfiguration().getNetworkOutputs()
        : List.of("output");
  }

  @Override
  public @Nullable IActivation activation(int output) {
    org.deeplearning4j.nn.api.Layer layer =
        model instanceof ComputationGraph
            ? ((ComputationGraph) model).getVertex(outputs().get(output)).getLayer()
            : ((MultiLayerNetwork) model).getOutputLayer();
    Object settings = layer == null ? null : layer.conf().getLayer();
    return settings instanceof BaseLayer ? ((BaseLayer) settings).getActivationFn() : null;
  }

  @Override
  public void evaluate(MultiDataSet batch, Map<Integer, List<IEvaluation<?>>> evaluations) {
    Map<Integer, IEvaluation<?>[]> arrays = new HashMap<>();
    evaluations.forEach((output, list) -> arrays.put(output, list.toArray(new IEvaluation<?>[0])));
    MultiDataSetIterator once = new SingletonMultiDataSetIterator(batch);
    if (model instanceof ComputationGraph) {
      ((ComputationGraph) model).evaluate(once, arrays);
    } else {
      arrays.values().forEach(only -> ((MultiLayerNetwork) model).doEvaluation(once, only));
    }
  }

  @Override
  public double score(MultiDataSet batch) {
    if (model instanceof ComputationGraph) {
      ComputationGraph graph = (ComputationGraph) model;
      double score = graph.score(batch);
      // score() leaves its masks on the layers, where the next unmasked minibatch would meet them.
      graph.clearLayerMaskArrays();
      return score;
    }
    return ((MultiLayerNetwork) model)
        .score(
            new DataSet(
                batch.getFeatures(0),
                batch.getLabels(0),
                batch.getFeaturesMaskArray(0),
                batch.getLabelsMaskArray(0)));
  }

  @Override
  public void save(File file) throws IOException {
    ModelSerializer.writeModel(model, file, true);
  }
}
