package io.katib4j.dl4j;

import io.katib4j.internal.Names;
import java.io.File;
import java.util.List;
import java.util.Map;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.evaluation.IEvaluation;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.api.MultiDataSet;

/** A SameDiff graph, and the variables that hold its predictions. */
final class SameDiffNetwork implements Network {
  private final SameDiff graph;
  private final List<String> outputs;

  SameDiffNetwork(SameDiff graph, List<String> outputs) {
    for (String output : outputs) {
      if (!graph.hasVariable(output)) {
        throw new IllegalArgumentException(
            "forSameDiff names "
                + Names.quote(output)
                + ", but the graph has no such variable."
                + Names.suggestion(output, graph.variableMap().keySet()));
      }
    }
    this.graph = graph;
    this.outputs = outputs;
  }

  @Override
  public Object model() {
    return graph;
  }

  @Override
  public List<String> outputs() {
    return outputs;
  }

  @Override
  public void evaluate(MultiDataSet batch, Map<Integer, List<IEvaluation<?>>> evaluations) {
    Map<String, INDArray> predictions = graph.output(batch, outputs.toArray(new String[0]));
    evaluations.forEach(
        (i, list) ->
            list.forEach(
                each ->
                    each.eval(
                        batch.getLabels(i),
                        predictions.get(outputs.get(i)),
                        batch.getLabelsMaskArray(i))));
  }

  @Override
  public double score(MultiDataSet batch) {
    return graph.output(batch, graph.getLossVariables().toArray(new String[0])).values().stream()
        .mapToDouble(loss -> loss.sumNumber().doubleValue())
        .sum();
  }

  @Override
  public void save(File file) {
    graph.save(file, true);
  }
}
