package io.katib4j.tune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RulesTest {
  private static TuneSpec.Builder net() {
    return TuneSpec.builder("net")
        .parameter("hidden", Search.integer(8, 40))
        .parameter("num-heads", Search.integer(1, 8))
        .parameter("kind", Search.choice("wide", "deep"))
        .constant("most", 30)
        .minimize("loss");
  }

  private static List<Proposal> all(TuneSpec spec) {
    Optimizer optimizer = Optimizer.create(spec);
    List<Proposal> proposals = new ArrayList<>();
    for (var next = optimizer.tryAsk(); next.isPresent(); next = optimizer.tryAsk()) {
      proposals.add(next.get());
      optimizer.tell(
          next.get(), -next.get().getDouble("hidden") * next.get().getDouble("num-heads"));
    }
    assertThat(optimizer.result().state()).isEqualTo(ExperimentState.SUCCEEDED);
    return proposals;
  }

  @ParameterizedTest
  @ValueSource(strings = {"auto", "tpe", "random", "sobol", "cmaes", "bayesianoptimization"})
  void noAlgorithmProposesAPointThatBreaksARule(String algorithm) {
    TuneSpec spec =
        net()
            .parameter("lr", Search.uniform(0, 1))
            .rule("hidden % num_heads == 0 && hidden <= most")
            .rule("kind == 'wide' || lr * hidden < 1.5")
            .algorithm(Algorithm.named(algorithm).seed(1))
            .maxTrials(30)
            .build();

    assertThat(all(spec))
        .hasSize(30)
        .allMatch(p -> p.getInt("hidden") % p.getInt("num-heads") == 0 && p.getInt("hidden") <= 30)
        .allMatch(
            p ->
                p.getString("kind").equals("wide") || p.getDouble("lr") * p.getInt("hidden") < 1.5);
  }

  @ParameterizedTest
  @ValueSource(strings = {"auto", "grid"})
  void aFiniteSpaceEndsWithItsLawfulPoints(String algorithm) {
    assertThat(
            all(
                net()
                    .rule("hidden == 5 * num_heads")
                    .algorithm(Algorithm.named(algorithm))
                    .maxTrials(100)
                    .build()))
        .hasSize(14);
  }

  @Test
  void aRuleHoldsWhereItsParameterIsInactive() {
    TuneSpec spec =
        net()
            .parameter("layers", Search.integer(1, 3).when("kind", "deep"))
            .rule("layers > 2")
            .rule("hidden + num_heads == 9")
            .build();

    assertThat(all(spec)).extracting(p -> p.has("layers")).containsExactlyInAnyOrder(true, false);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
          8 < hiden                       ; character 5: "hiden" is none of
          Hidden > 8                      ; Did you mean "hidden"?
          hidden <= (most                 ; character
          hidden = 8                      ; character 8
          kind == 'dep'                   ; Did you mean "deep"?
          kind > 3                        ; gives text, where a number is needed
          kind == hidden                  ; different types
          1 < hidden < 9                  ; gives true or false, where a number
          hidden + 1                      ; where true or false is needed
          9 ^ 9 ^ 9 > hidden              ; character 3
          FACT(99999999) > hidden         ; character 1
          hidden < 1e99999999             ; no number
          kind.getClass() == 1            ; character
          ``                              ; character 1
          hidden > 40                     ; No point of the space meets
          hidden / (most - 30) > 0        ; No point of the space meets
          """)
  void aFaultIsNamedWithItsPlace(String rule, String message) {
    assertThatThrownBy(() -> net().rule(rule).build())
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(message);
  }

  @Test
  void rulesAreLimitedAndBindTryFirst() {
    assertThatThrownBy(() -> net().rule("(".repeat(9_000)).build())
        .hasMessageContaining("500 characters");
    assertThatThrownBy(() -> net().parameter("x", Search.uniform(0, 1)).rule("x == 0.5").build())
        .hasMessageContaining("Fewer than 1 in 1000");
    assertThatThrownBy(() -> net().rule("hidden < most").tryFirst(Map.of("hidden", 35)).build())
        .hasMessageContaining("breaks the rule");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          hidden <= 9 && layers <= 2                 ; 2
          layers <= 2 && hidden <= 9                 ; 2
          !(hidden > 9 || layers > 2)                ; 2
          !(layers > 2)                              ; 33
          hidden <= 9 || layers <= 2                 ; 33
          !(hidden > 9 && layers > 2)                ; 33
          (hidden <= 9 || layers < 2) && hidden < 12 ; 4
          max(hidden, layers) <= 9                   ; 33
          (hidden > 9 && layers > 2) == true         ; 31
          (hidden > 9 || layers > 2) != true         ; 2
          """)
  void onlyTheComparisonsOfAnInactiveParameterLapse(String rule, int left) {
    TuneSpec spec =
        net()
            .parameter("layers", Search.integer(1, 3).when("kind", "deep"))
            .rule(rule)
            .rule("kind == 'wide' && num_heads / 2 == 0.5")
            .algorithm(Algorithm.named("grid"))
            .maxTrials(100)
            .build();

    assertThat(all(spec)).hasSize(left);
  }
}
