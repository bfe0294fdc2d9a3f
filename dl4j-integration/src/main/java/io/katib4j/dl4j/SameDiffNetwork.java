package io.katib4j.dl4j;

import io.katib4j.dl4j.Output.Kind;
import io.katib4j.dl4j.Output.Scale;
import io.katib4j.internal.Names;
import java.io.File;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.nd4j.autodiff.functions.DifferentialFunction;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.dataset.api.MultiDataSet;

/** A SameDiff graph, and the variables that hold its predictions. */
final class SameDiffNetwork implements Network {
  private static final String TAG_LOSSES =
      "sigm_cross_entropy_loss|weighted_cross_entropy_with_logits|hinge_loss";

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
  public List<Output> outputs() {
    return outputs.stream().map(this::describe).collect(Collectors.toList());
  }

  @Override
  public INDArray[] predict(MultiDataSet batch) {
    Map<String, INDArray> predictions = graph.output(batch, outputs.toArray(new String[0]));
    return outputs.stream().map(predictions::get).toArray(INDArray[]::new);
  }

  /** A loss that is not reduced, such as the sparse cross entropy, is one for each example. */
  @Override
  public double score(MultiDataSet batch) {
    double examples = (double) batch.getFeatures(0).size(0);
    return graph.output(batch, graph.getLossVariables().toArray(new String[0])).values().stream()
        .mapToDouble(loss -> loss.sumNumber().doubleValue() / (loss.length() == 1 ? 1 : examples))
        .sum();
  }

  /** Reads what a variable means from the operation that makes it and from those that take it. */
  private Output describe(String name) {
    DifferentialFunction maker = graph.getVariableOutputOp(name);
    while (maker != null && maker.opName().equals("identity")) {
      maker = graph.getVariableOutputOp(maker.arg(0).name());
    }
    String made = maker == null ? "" : maker.opName();
    if (maker instanceof DynamicCustomOp && made.matches("(log_)?softmax")) {
      long[] axis = ((DynamicCustomOp) maker).iArgs();
      return new Output(
          name,
          Kind.CLASSES,
          made.equals("softmax") ? Scale.UNIT : Scale.SCORE,
          axis.length > 0 ? (int) axis[0] : -1);
    }
    if (maker != null && made.equals("sigmoid")) {
      boolean tags = isTakenBy(name, "log_loss") || isTakenBy(maker.arg(0).name(), TAG_LOSSES);
      return new Output(name, tags ? Kind.TAGS : Kind.NUMBERS, Scale.UNIT, Output.ANY_AXIS);
    }
    if (isTakenBy(name, ".*softmax_cross_entropy.*")) {
      return new Output(name, Kind.CLASSES, Scale.SCORE, -1);
    }
    if (isTakenBy(name, TAG_LOSSES)) {
      return new Output(name, Kind.TAGS, Scale.SCORE, Output.ANY_AXIS);
    }
    return new Output(name, Kind.NUMBERS, Scale.OTHER, Output.ANY_AXIS);
  }

  private boolean isTakenBy(String variable, String operations) {
    return Arrays.stream(graph.ops())
        .anyMatch(
            op ->
                op.opName().matches(operations) && Arrays.asList(op.argNames()).contains(variable));
  }

  @Override
  public void save(File file) {
    graph.save(file, true);
  }
}
