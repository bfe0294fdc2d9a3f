package io.katib4j.tune.internal.search;

import static io.katib4j.tune.internal.engine.Studies.LOSS;
import static io.katib4j.tune.internal.engine.Studies.choice;
import static io.katib4j.tune.internal.engine.Studies.integers;
import static io.katib4j.tune.internal.engine.Studies.range;
import static io.katib4j.tune.internal.engine.Studies.study;
import static io.katib4j.tune.internal.engine.Studies.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Study;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StockServiceTest {
  private static final Dimension STEPS = integers("n", 1, 9, 1);

  private static List<String> refusals(Study study) {
    return Algorithms.stockService(study.algorithm().name()).refusals(study);
  }

  private static List<String> warnings(Study study) {
    return Algorithms.stockService(study.algorithm().name())
        .warnings(study.withBudget(new Budget(9, 1, 2, study.budget().timeMillis())));
  }

  @ParameterizedTest
  @CsvSource({
    "bayesianoptimization n_initial_points=0,1,9,1 or more",
    "bayesianoptimization base_estimator=ET acq_optimizer=lbfgs,1,9,sampling",
    "bayesianoptimization acq_func=PIps,1,9,Use PI.",
    "hyperband r_l=9,8,9,needs 9 parallel",
    "hyperband r_l=9,9,11,Lower maxTrials to 10",
    "pbt resample_probability=0.1,1,9,Remove it",
    "darts,1,9,nasConfig"
  })
  void refusesWhatIsSureToHang(String algorithm, int parallel, int trials, String fix) {
    assertThat(refusals(study(algorithm, STEPS).withBudget(new Budget(trials, parallel, null))))
        .singleElement()
        .asString()
        .contains(fix);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "tpe",
        "bayesianoptimization acq_optimizer=lbfgs",
        "bayesianoptimization base_estimator=RF",
        "hyperband r_l=9",
        "pbt",
        "mine"
      })
  void acceptsTheRest(String algorithm) {
    assertThat(
            refusals(
                study(algorithm, STEPS)
                    .withName("a".repeat(26))
                    .withBudget(new Budget(10, 9, null))))
        .isEmpty();
  }

  @Test
  void pbtNeedsStepsAndAShortName() {
    assertThat(refusals(study("pbt", range("x", 0, 1)).withName("a".repeat(27))))
        .hasSize(2)
        .asString()
        .contains("needs a step", "26 characters");
  }

  @Test
  void warnsOnlyOfWhatApplies() {
    Study plain = study("tpe", range("x", 0, 1));
    assertThat(warnings(plain)).isEmpty();
    assertThat(StockService.HYPEROPT.warnings(plain))
        .singleElement()
        .asString()
        .contains("Set maxFailedTrials");
    assertThat(warnings(with(plain, LOSS, 5L, List.of(Map.of("x", "0")))))
        .hasSize(2)
        .asString()
        .contains("tryFirst", "timeBudget");
    assertThat(warnings(study("sobol", STEPS)))
        .singleElement()
        .asString()
        .contains("more than once");
    assertThat(warnings(study("grid", STEPS))).singleElement().asString().contains("restarts");
    assertThat(warnings(study("cmaes", range("x", 0, 1), choice("c", "a"))))
        .singleElement()
        .asString()
        .contains("\"c\" at random");
    assertThat(warnings(study("hyperband", range("x", 0, 1))))
        .singleElement()
        .asString()
        .contains("any trial fails");
    assertThat(
            warnings(
                study(
                    "pbt",
                    STEPS,
                    new Dimension("x", Dimension.Kind.DOUBLE, 1, 9, 1.0, true, List.of()))))
        .asString()
        .contains("log scale", "checkpoint", "mixes");
  }

  @Test
  void saysWhyAnAlgorithmIsNotOurs() {
    assertThat(Algorithms.whyNotOurs(study("hyperband r_l=9 resource_name=n", STEPS))).isNull();
    assertThat(Algorithms.whyNotOurs(study("pbt")))
        .isEqualTo("the algorithm pbt exists only in Katib's own services");
    assertThat(Algorithms.whyNotOurs(study("bayesianoptimization base_estimator=RF")))
        .contains("RF");
    assertThatThrownBy(() -> Algorithms.requireOurs(study("sobel")))
        .hasMessageContaining("Did you mean \"sobol\"");
  }
}
