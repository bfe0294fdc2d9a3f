package io.katib4j.dl4j;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.nd4j.autodiff.listeners.At;
import org.nd4j.autodiff.listeners.BaseListener;
import org.nd4j.autodiff.listeners.ListenerResponse;
import org.nd4j.autodiff.listeners.ListenerVariables;
import org.nd4j.autodiff.listeners.Loss;
import org.nd4j.autodiff.listeners.Operation;
import org.nd4j.autodiff.listeners.records.LossCurve;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.dataset.api.MultiDataSet;

/** Passes SameDiff's callbacks on to a listener's {@link Training}. */
final class SameDiffCallbacks extends BaseListener {
  private final Training training;
  private final List<String> outputs;
  private @Nullable Network network;

  SameDiffCallbacks(Training training, List<String> outputs) {
    this.training = training;
    this.outputs = outputs;
  }

  @Override
  public boolean isActive(Operation operation) {
    return operation == Operation.TRAINING || operation == Operation.TRAINING_VALIDATION;
  }

  /** SameDiff computes a loss only if someone asks for it, and otherwise passes on 0. */
  @Override
  public ListenerVariables requiredVariables(SameDiff graph) {
    return ListenerVariables.builder()
        .trainingVariables(graph.getLossVariables().toArray(new String[0]))
        .build();
  }

  /** The graph is taken here, since iterationDone is given its gradient function. */
  @Override
  public void iterationStart(SameDiff graph, At at, MultiDataSet batch, long etlMillis) {
    if (at.operation() == Operation.TRAINING && (network == null || network.model() != graph)) {
      network = new SameDiffNetwork(graph, outputs);
    }
  }

  @Override
  public void iterationDone(SameDiff gradients, At at, MultiDataSet batch, @Nullable Loss loss) {
    if (at.operation() == Operation.TRAINING && loss != null) {
      // Minibatches weigh the same, as in SameDiff's own loss curve.
      training.iteration(loss.totalLoss(), 1, network);
      training.endIfDiverged();
    }
  }

  @Override
  public ListenerResponse epochEnd(SameDiff graph, At at, LossCurve curve, long millis) {
    training.endEpoch();
    return ListenerResponse.CONTINUE;
  }
}
