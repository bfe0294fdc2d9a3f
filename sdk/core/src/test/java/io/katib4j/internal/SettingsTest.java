package io.katib4j.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.katib4j.MetricsReporter;
import io.katib4j.ReportMode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
  @ParameterizedTest
  @CsvSource({
    "db:1,db:1",
    "' db.ns.svc. ',db.ns.svc.:6789",
    "10.0.0.1:80,10.0.0.1:80",
    "[::1]:7,[::1]:7",
    "[::1],[::1]:6789",
    "fd00::1,[fd00::1]:6789"
  })
  void addressesAreRead(String text, String expected) {
    assertThat(Address.parse(text)).hasToString(expected);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        ":1",
        "db:",
        "db:0",
        "db:65536",
        "db:x",
        "6789",
        "http://db:1",
        "a b:1",
        "[::1",
        "[db]:1",
        "a:b:c",
        "[::1]x",
        "a..b"
      })
  void aMalformedAddressIsRefusedAtOnce(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> MetricsReporter.builder().address(text))
        .withMessageContaining("malformed");
  }

  @Test
  void aPropertyComesBeforeTheEnvironmentAndTheBuilderBeforeBoth() {
    assertThat(Settings.get("PATH")).isEqualTo(System.getenv("PATH"));
    System.setProperty("path", "from a property");
    System.setProperty("katib4j.mode", "loud");
    try {
      assertThat(Settings.get("PATH")).isEqualTo("from a property");
      assertThatIllegalArgumentException()
          .isThrownBy(MetricsReporter.builder()::build)
          .withMessageContaining("KATIB4J_MODE is \"loud\"");
      MetricsReporter.builder().mode(ReportMode.OFF).build().close();
    } finally {
      System.clearProperty("path");
      System.clearProperty("katib4j.mode");
    }
  }
}
