package io.katib4j.dl4j;

import io.katib4j.KatibException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.api.Updater;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.optimize.solvers.BaseOptimizer;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.VariableType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.learning.GradientUpdater;

/** What training changes in a model: its parameters, its updater's state and its two counters. */
interface ModelState {
  Object model();

  /** Returns the model's own arrays by name, so that assigning to them changes the model. */
  Map<String, INDArray> arrays();

  int iterations();

  int epochs();

  /** Sets the counters, which schedules and Adam's bias correction go by. */
  void setCounts(int iterations, int epochs);

  static ModelState of(Model model) {
    if (model instanceof MultiLayerNetwork || model instanceof ComputationGraph) {
      return new Layered(model);
    }
    throw new IllegalArgumentException(
        "Cannot keep checkpoints of a "
            + model.getClass().getName()
            + ". Pass the MultiLayerNetwork, ComputationGraph or SameDiff that trains.");
  }

  /** Of a MultiLayerNetwork or a ComputationGraph. */
  final class Layered implements ModelState {
    private final Model model;

    private Layered(Model model) {
      this.model = model;
      model.init();
    }

    @Override
    public Object model() {
      return model;
    }

    @Override
    public Map<String, INDArray> arrays() {
      Updater updater =
          model instanceof ComputationGraph
              ? ((ComputationGraph) model).getUpdater()
              : ((MultiLayerNetwork) model).getUpdater();
      Map<String, INDArray> arrays = new TreeMap<>();
      arrays.put("parameters", model.params());
      if (updater.getStateViewArray() != null) {
        arrays.put("updater state", updater.getStateViewArray());
      }
      return arrays;
    }

    @Override
    public int iterations() {
      return BaseOptimizer.getIterationCount(model);
    }

    @Override
    public int epochs() {
      return BaseOptimizer.getEpochCount(model);
    }

    /** Of the public calls, only incrementEpochCount passes the counters on to the layers. */
    @Override
    public void setCounts(int iterations, int epochs) {
      if (model instanceof ComputationGraph) {
        ComputationGraph graph = (ComputationGraph) model;
        graph.getConfiguration().setIterationCount(iterations);
        graph.getConfiguration().setEpochCount(epochs - 1);
        graph.incrementEpochCount();
      } else {
        MultiLayerNetwork network = (MultiLayerNetwork) model;
        network.setIterationCount(iterations);
        network.setEpochCount(epochs - 1);
        network.incrementEpochCount();
      }
    }
  }

  /** Of a SameDiff graph. */
  final class Graph implements ModelState {
    private final SameDiff graph;

    Graph(SameDiff graph) {
      if (graph.getTrainingConfig() == null) {
        throw new IllegalArgumentException(
            "Cannot keep checkpoints of a SameDiff that has no updater yet. Call setTrainingConfig"
                + " before resume.");
      }
      this.graph = graph;
      try {
        // SameDiff makes its updaters in the first iteration, and has no public call for that.
        Method initialize = SameDiff.class.getDeclaredMethod("initializeTraining");
        initialize.setAccessible(true);
        initialize.invoke(graph);
      } catch (ReflectiveOperationException | RuntimeException e) {
        throw new KatibException(
            "Cannot keep checkpoints of this SameDiff, because its updaters cannot be made: "
                + Objects.requireNonNullElse(e.getCause(), e)
                + ". Use ND4J 1.0.0-M2.1 on the class path, or train without resume.",
            e);
      }
    }

    @Override
    public Object model() {
      return graph;
    }

    @Override
    public Map<String, INDArray> arrays() {
      Map<String, INDArray> arrays = new TreeMap<>();
      for (SDVariable variable : graph.variables()) {
        if (variable.getVariableType() == VariableType.VARIABLE) {
          arrays.put("variable " + variable.name(), variable.getArr());
        }
      }
      for (String name : graph.getUpdaterMap().keySet()) {
        GradientUpdater<?> updater = graph.getUpdaterMap().get(name);
        updater
            .getState()
            .forEach((part, array) -> arrays.put("updater state " + part + " of " + name, array));
      }
      return arrays;
    }

    @Override
    public int iterations() {
      return graph.getTrainingConfig().getIterationCount();
    }

    @Override
    public int epochs() {
      return graph.getTrainingConfig().getEpochCount();
    }

    @Override
    public void setCounts(int iterations, int epochs) {
      graph.getTrainingConfig().setIterationCount(iterations);
      graph.getTrainingConfig().setEpochCount(epochs);
    }
  }
}
