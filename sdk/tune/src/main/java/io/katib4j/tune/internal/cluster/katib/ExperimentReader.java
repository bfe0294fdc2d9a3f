package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.KatibException;
import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.Formats;
import io.katib4j.tune.internal.stored.StoredSpec;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Reads a Katib Experiment back as a study, whoever made it. */
final class ExperimentReader {
  private final Study study;
  private final Codecs codecs;

  /** Reads what anybody may, which has no values of variables. */
  ExperimentReader(ExperimentView experiment) {
    this(experiment, UnaryOperator.identity());
  }

  ExperimentReader(ExperimentView experiment, UnaryOperator<Study> unseal) {
    String name = experiment.name();
    Formats.check("the experiment " + name, experiment.format(), Annotations.FORMAT_VERSION);
    String ours = experiment.annotation(Annotations.SPEC);
    try {
      study =
          unseal
              .apply(ours.isEmpty() ? foreign(experiment) : StoredSpec.fromJson(ours))
              .withName(name);
      JsonNode encodings = Json.MAPPER.readTree(experiment.annotation(Annotations.ENCODING));
      codecs =
          new Codecs(
              study,
              each ->
                  encodings.has(each.name())
                      ? Encoding.valueOf(
                              encodings.get(each.name()).asText().toUpperCase(Locale.ROOT))
                          .codec(each)
                      : ParameterCodec.plain());
    } catch (IOException | IllegalArgumentException e) {
      throw new KatibException(
          "Cannot read the experiment "
              + name
              + ": its katib4j.io annotations are damaged: "
              + e.getMessage(),
          e);
    }
  }

  /** Returns the study as it was created. */
  Study first() {
    return study;
  }

  /** Returns the study, with the budget that the Experiment has now. */
  Study study(ExperimentView experiment) {
    long changed = experiment.changedTimeMillis();
    Budget budget =
        experiment
            .budget()
            .withTime(changed == 0 ? study.budget().timeMillis() : Long.valueOf(changed));
    return experiment.hasOwnService() ? Budgets.fromKatib(study, budget) : study.withBudget(budget);
  }

  Map<String, String> parameters(Map<String, String> carried) {
    return codecs.decode(carried);
  }

  private static Study foreign(ExperimentView experiment) {
    return new Study(
        experiment.name(),
        experiment.dimensions(),
        Map.of(),
        experiment.goal(),
        new AlgorithmSpec(experiment.algorithm(), Map.of()),
        experiment.budget(),
        new Limits(0, null),
        null,
        List.of(),
        new Resources(null, null, Map.of(), List.of()));
  }
}
