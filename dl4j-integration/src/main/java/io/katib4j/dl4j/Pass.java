package io.katib4j.dl4j;

import io.katib4j.TrialStoppedException;
import io.katib4j.internal.Names;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.api.MultiDataSet;

/**
 * One pass over the validation data. What fails on any minibatch is left out whole, and the rest
 * goes on.
 */
final class Pass {
  private static final String PREDICTIONS = "the predictions";
  private static final String LOSS = "the validation loss";

  /** Why each part failed. */
  final Map<String, RuntimeException> failures = new LinkedHashMap<>();

  private final Options options;
  private final Network network;
  private final List<Output> outputs;
  private final Mean loss = new Mean();
  private final Map<Integer, Tally> tallies = new LinkedHashMap<>();
  private final Map<String, Measure.Running> running = new HashMap<>();

  Pass(Options options, Network network) {
    this.options = options;
    this.network = network;
    this.outputs = network.outputs();
  }

  void add(MultiDataSet batch) {
    if (!options.measures.isEmpty() || outputs.stream().anyMatch(this::isTallied)) {
      attempt(PREDICTIONS, () -> compare(batch, network.predict(batch)));
    }
    if (options.wants(Metric.VALIDATION_LOSS)) {
      attempt(LOSS, () -> loss.add(network.score(batch), batch.getFeatures(0).size(0)));
    }
  }

  void read(Map<String, Double> values) {
    if (loss.count() > 0) {
      attempt(LOSS, () -> values.put(options.name(Metric.VALIDATION_LOSS), loss.take()));
    }
    if (!failures.containsKey(PREDICTIONS)) {
      tallies.forEach(
          (i, tally) ->
              attempt(
                  part(i),
                  () -> tally.read(outputs.size() > 1 ? outputs.get(i).name + "_" : "", values)));
      for (Measure<?> measure : options.measures) {
        Measure.Running one = running.get(measure.name);
        if (one != null) {
          attempt(
              Names.quote(measure.name), () -> values.put(measure.name, one.value.getAsDouble()));
        }
      }
    }
  }

  /** An opaque output is tried only where nothing else could give the metrics that were asked. */
  private boolean isTallied(Output output) {
    boolean wanted =
        Arrays.stream(Metric.values())
            .anyMatch(
                metric ->
                    options.wants(metric)
                        && Stream.of(Metric.LOSS, Metric.ITERATION_LOSS, Metric.VALIDATION_LOSS)
                            .noneMatch(metric::equals));
    return wanted
        && (output.kind != Output.Kind.OPAQUE
            || (options.metrics != null
                && outputs.stream().allMatch(each -> each.kind == Output.Kind.OPAQUE)));
  }

  private void compare(MultiDataSet batch, INDArray[] predictions) {
    for (int i = 0; i < outputs.size(); i++) {
      int index = i;
      if (isTallied(outputs.get(i))) {
        attempt(
            part(i),
            () -> {
              Rows rows = rows(batch, index, predictions[index]);
              tallies
                  .computeIfAbsent(
                      index,
                      key -> new Tally(outputs.get(key), options, outputs.size() == 1, rows.width))
                  .add(rows);
            });
      }
    }
    for (Measure<?> measure : options.measures) {
      attempt(Names.quote(measure.name), () -> evaluate(measure, batch, predictions));
    }
  }

  private void evaluate(Measure<?> measure, MultiDataSet batch, INDArray[] predictions) {
    int i = measure.output;
    if (i >= outputs.size()) {
      throw new IllegalArgumentException(
          "evaluation(...) names output "
              + i
              + ", and the model's last is "
              + (outputs.size() - 1));
    }
    Measure.Running one = running.computeIfAbsent(measure.name, name -> measure.start());
    if (one.wantsRows && outputs.get(i).kind != Output.Kind.OPAQUE) {
      rows(batch, i, predictions[i]).feed(one.evaluation);
    } else {
      one.evaluation.eval(labels(batch, i), predictions[i], network.mask(batch, i), null);
    }
  }

  private Rows rows(MultiDataSet batch, int i, INDArray predictions) {
    if (outputs.get(i).kind == Output.Kind.OPAQUE) {
      throw new IllegalArgumentException(
          "this kind of output has only a loss; use val_loss, evaluation(...) or function(...)");
    }
    return new Rows(outputs.get(i), labels(batch, i), predictions, network.mask(batch, i));
  }

  private static INDArray labels(MultiDataSet batch, int i) {
    INDArray labels = Network.at(batch.getLabels(), i);
    if (labels == null) {
      throw new IllegalArgumentException("the data has no labels for output " + i);
    }
    return labels;
  }

  private String part(int output) {
    return "the metrics of " + Names.quote(outputs.get(output).name);
  }

  private void attempt(String part, Runnable work) {
    try {
      if (!failures.containsKey(part)) {
        work.run();
      }
    } catch (TrialStoppedException e) {
      throw e;
    } catch (RuntimeException e) {
      failures.put(part, e);
    }
  }
}
