package io.katib4j.dl4j;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.nd4j.autodiff.listeners.At;
import org.nd4j.autodiff.listeners.BaseListener;
import org.nd4j.autodiff.listeners.ListenerResponse;
import org.nd4j.autodiff.listeners.Loss;
import org.nd4j.autodiff.listeners.Operation;
import org.nd4j.autodiff.listeners.records.LossCurve;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.evaluation.IEvaluation;
import org.nd4j.linalg.dataset.api.MultiDataSet;

/** Passes SameDiff's callbacks on to a listener's {@link Training}. */
final class SameDiffCallbacks extends BaseListener {
  private final Training training;
  private final List<String> outputs;
  private @Nullable Network network;
  private @Nullable Runnable restore;

  SameDiffCallbacks(Training training, List<String> outputs) {
    this.training = training;
    this.outputs = outputs;
  }

  @Override
  public boolean isActive(Operation operation) {
    return operation == Operation.TRAINING || operation == Operation.TRAINING_VALIDATION;
  }

  @Override
  public void epochStart(SameDiff graph, At at) {
    training.reportProgress();
  }

  /** The graph is taken here, since iterationDone is given its gradient function. */
  @Override
  public void iterationStart(SameDiff graph, At at, MultiDataSet batch, long etlMillis) {
    if (at.operation() == Operation.TRAINING) {
      if (network == null || network.model() != graph) {
        network = new SameDiffNetwork(graph, outputs);
      }
      askForLoss(graph);
    }
  }

  @Override
  public void iterationDone(SameDiff gradients, At at, MultiDataSet batch, @Nullable Loss loss) {
    stopAsking();
    if (at.operation() == Operation.TRAINING && loss != null) {
      // Minibatches weigh the same, as in SameDiff's own loss curve.
      training.iteration(loss.totalLoss(), 1, network);
      training.endIfDiverged();
    }
  }

  @Override
  public ListenerResponse epochEnd(SameDiff graph, At at, LossCurve curve, long millis) {
    training.endEpoch(true);
    return ListenerResponse.CONTINUE;
  }

  /**
   * SameDiff passes on 0 for a loss that the gradients do not need. It ignores a listener's
   * requiredVariables, and computes only what its configuration evaluates, so the losses are listed
   * there for one iteration.
   */
  private void askForLoss(SameDiff graph) {
    stopAsking();
    TrainingConfig config = graph.getTrainingConfig();
    Map<String, List<IEvaluation>> own = config.getTrainEvaluations();
    Map<String, List<IEvaluation>> more = new HashMap<>(requireNonNullElse(own, Map.of()));
    graph.getLossVariables().forEach(name -> more.putIfAbsent(name, List.of()));
    config.setTrainEvaluations(more);
    restore = () -> config.setTrainEvaluations(own);
  }

  private void stopAsking() {
    if (restore != null) {
      restore.run();
      restore = null;
    }
  }
}
