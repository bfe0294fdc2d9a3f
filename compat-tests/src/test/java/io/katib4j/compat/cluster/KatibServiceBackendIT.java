package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.backend.BackendContract;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Algorithm;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The contract on Katib, with Katib's own suggestion service. */
@Tag("slow")
@Execution(ExecutionMode.CONCURRENT)
class KatibServiceBackendIT extends ClusterContract {
  KatibServiceBackendIT() {
    super("stock", true);
  }

  @ParameterizedTest
  @ValueSource(strings = {"sobol", "cmaes"})
  void aLogRangeIsLogUniformUnderServicesThatIgnoreDistributions(String algorithm) {
    TuneSpec spec =
        Rig.spec("log-" + algorithm, 12)
            .parameter("lr", Search.logUniform(1e-9, 1))
            .algorithm(Algorithm.named(algorithm).seed(3))
            .cpu(1_000)
            .parallelTrials(12)
            .build();
    assertThat(suggestions(spec).stream().map(values -> Double.valueOf(values.get("lr"))).toList())
        .allMatch(lr -> lr >= 1e-9 && lr <= 1)
        .filteredOn(lr -> lr < 1e-2)
        .hasSizeGreaterThan(5);
  }

  @Test
  void withNoSeedTwoRunsDiffer() {
    TuneSpec spec =
        Rig.spec("unseeded", 12)
            .algorithm(Algorithm.random())
            .cpu(1_000)
            .parallelTrials(12)
            .build();
    assertThat(suggestions(spec)).isNotEqualTo(suggestions(spec));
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
    assertThat(result.message()).contains("time budget");
  }

  /** The trials cannot be placed, and need not be. */
  private List<Map<String, String>> suggestions(TuneSpec spec) {
    Experiment experiment = katib.tune(spec, BackendContract::reportX);
    Waits.until(() -> assertThat(experiment.suggestions()).hasSize(12));
    List<Map<String, String>> suggestions = experiment.suggestions();
    katib.delete(experiment.name());
    return suggestions;
  }
}
