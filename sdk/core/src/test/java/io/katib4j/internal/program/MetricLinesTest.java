package io.katib4j.internal.program;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MetricLinesTest {
  private static final MetricLines LINES = new MetricLines(List.of("loss", "val/größe"));

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      quoteCharacter = '`',
      textBlock =
          """
          2026-01-01T00:00:00Z loss=0.5                       # {loss=0.5}
          INFO:root:step=3, loss = -1e-3, lr=0.1              # {step=3.0, loss=-0.001}
          step=3,loss=1,val/größe=.5                          # {step=3.0, loss=1.0, val/größe=0.5}
          val_loss=1 val/loss=2 train.loss=3 --loss=4         # {}
          loss=nan                                            # {loss=NaN}
          loss=-inf                                           # {loss=-Infinity}
          loss=information                                    # {}
          {"step": 2, "loss": "0.5", "note": "loss=9"}        # {step=2.0, loss=0.5}
          {"a": {"loss": 9}, "b": [1, {"loss": 8}], "loss": 1} # {loss=1.0}
          {"val\\/gr\\u00f6\\u00dfe": NaN, "q": "\\": 3"}     # {val/größe=NaN}
          """)
  void readsKatibsTwoFormats(String line, String values) {
    assertThat(LINES.read(line)).hasToString(values);
  }

  @Test
  void coloursAreNoPartOfAName() {
    assertThat(LINES.read("\u001b[32mloss\u001b[0m=2")).containsEntry("loss", 2.0);
  }

  @Test
  void aDecimalCommaIsNotReadAsTheWholeNumberBeforeIt() {
    assertThatThrownBy(() -> LINES.read("loss=0,53")).hasMessageContaining("comma in the number");
  }

  @Test
  void parametersComeFromACommandsTrialOrFromTrainer() {
    Map<String, String> odd = Map.of("a-b=&", "größe =&%");

    assertThat(Given.read(Map.of(Given.VARIABLE, Given.write(odd))).parameters()).isEqualTo(odd);
    assertThat(Given.read(Map.of("KUBEFLOW_TRAINER_OPT_lr", "0.5", "HOME", "/")).parameters())
        .isEqualTo(Map.of("lr", "0.5"));
    assertThatThrownBy(() -> Given.read(Map.of()))
        .hasMessageContainingAll("no trial", "OptimizationJob");
    assertThatThrownBy(() -> Given.read(Map.of("KATIB_TRIAL_NAME", "t")))
        .hasMessageContaining("hand-written");
  }
}
