package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.backend.BackendContract;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.ResumePolicy;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The contract on Katib. It logs in as the administrator, who may port-forward to read histories.
 */
@Tag("rig")
@Execution(ExecutionMode.CONCURRENT)
class KatibBackendIT extends BackendContract {
  @Override
  protected KatibClient connect() {
    return KatibClient.connect(Rig.as("admin").resumePolicy(ResumePolicy.LONG_RUNNING).build());
  }

  @ParameterizedTest
  @ValueSource(strings = {"sobol", "cmaes"})
  void aLogRangeIsLogUniformUnderServicesThatIgnoreDistributions(String algorithm)
      throws Exception {
    TuneSpec spec =
        Rig.spec("log-" + algorithm, 12)
            .parameter("lr", Search.logUniform(1e-9, 1))
            .algorithm(Algorithm.named(algorithm).seed(3))
            .cpu(1_000)
            .parallelTrials(12)
            .build();
    // The trials cannot be placed, and need not be: the suggestions are the point.
    Experiment experiment = katib.tune(spec, BackendContract::reportX);
    Waits.until(() -> assertThat(experiment.suggestions()).hasSize(12));
    assertThat(
            experiment.suggestions().stream()
                .map(values -> Double.valueOf(values.get("lr")))
                .toList())
        .allMatch(lr -> lr >= 1e-9 && lr <= 1)
        .filteredOn(lr -> lr < 1e-2)
        .hasSizeGreaterThan(5);
    assertThat(
            Rig.get("experiment", experiment.name())
                .at("/metadata/annotations/katib4j.io~1encoding")
                .asText())
        .contains("\"lr\":\"exponent\"", "\"x\":\"value\"");
    katib.delete(experiment.name());
  }

  @Test
  void aTimeBudgetEndsIt() {
    ExperimentResult result =
        katib
            .tune(
                Rig.spec("hurried", 50).timeBudget(Duration.ofSeconds(1)).build(),
                BackendContract::reportX)
            .await();
    assertThat(result.trials()).hasSizeBetween(1, 2);
  }
}
