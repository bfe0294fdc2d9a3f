package io.katib4j.internal.program;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MetricLinesTest {
  private static final MetricLines LINES = new MetricLines(List.of("loss", "val/größe"), List.of());

  private static Map<String, Double> read(String line) {
    Map<String, Double> values = new LinkedHashMap<>();
    LINES.read(line, "").forEach((name, text) -> values.put(name, Numbers.value(name, text)));
    return values;
  }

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
          train loss=0.1 val  loss=0.2                        # {}
          12:00:01 INFO loss=0.5.                             # {loss=0.5}
          solver = adam loss = 2 s=1                          # {loss=2.0}
          lr step=0.01 loss=0.5                               # {loss=0.5}
          global step=3/10 loss=93%                           # {step=3.0, loss=93.0}
          loss=np.float64(0.3)                                # {loss=0.3}
          loss=tensor(0.3, grad_fn=<Mean>)                    # {loss=0.3}
          9%|= | 1/9 [00:01<00:02, 8.9it/s, loss=0.01]        # {}
          3it [00:01,  2.10s/it, loss=7]{"loss": 1}           # {loss=1.0}
          loss=nan                                            # {loss=NaN}
          loss=-inf                                           # {loss=-Infinity}
          loss=information                                    # {}
          {"step": 2, "loss": "0.5", "note": "loss=9"}        # {step=2.0, loss=0.5}
          {"a": {"loss": 9}, "b": [1, {"loss": 8}], "loss": 1} # {loss=1.0}
          {"val\\/gr\\u00f6\\u00dfe": NaN, "q": "\\": 3"}     # {val/größe=NaN}
          """)
  void readsKatibsTwoFormats(String line, String values) {
    assertThat(read(line)).hasToString(values);
  }

  @Test
  void coloursAreNoPartOfAName() {
    assertThat(read("\u001b[32mloss\u001b[0m=2")).containsEntry("loss", 2.0);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "0,53",
        "1,234.50",
        "1.234,5",
        "5,0e-01",
        "12,5ms",
        "1,234/s",
        "0:01:30",
        "1m30s",
        "5.0D-01",
        "1.5k",
        "1.2s",
        "900 ms",
        "1 234",
        "1'234",
        "1_000",
        "0x10",
        "1e",
        "1.2.3",
        "3/4",
        "−1"
      })
  void aNumberIsReadWholeOrQuoted(String number) {
    assertThatThrownBy(() -> read("loss=" + number)).hasMessageContaining('"' + number + '"');
    assertThatThrownBy(() -> read("{\"loss\": \"" + number + "\"}")).hasMessageContaining(number);
  }

  @Test
  void neitherOfTwoValuesIsChosen() {
    assertThatThrownBy(() -> read("train: loss=1 val: loss=2")).hasMessageContaining("1 and 2");
  }

  @Test
  void parametersComeFromACommandsTrialOrFromTrainer() {
    Map<String, String> odd = Map.of("a-b=&", "größe =&%");

    assertThat(
            EnvironmentParameters.read(
                    Map.of(EnvironmentParameters.VARIABLE, EnvironmentParameters.write(odd)))
                .parameters())
        .isEqualTo(odd);
    assertThat(
            EnvironmentParameters.read(Map.of("KUBEFLOW_TRAINER_OPT_lr", "0.5", "HOME", "/"))
                .parameters())
        .isEqualTo(Map.of("lr", "0.5"));
    assertThatThrownBy(() -> EnvironmentParameters.read(Map.of()))
        .hasMessageContainingAll("no trial", "OptimizationJob");
    assertThatThrownBy(() -> EnvironmentParameters.read(Map.of("KATIB_TRIAL_NAME", "t")))
        .hasMessageContaining("hand-written");
  }
}
