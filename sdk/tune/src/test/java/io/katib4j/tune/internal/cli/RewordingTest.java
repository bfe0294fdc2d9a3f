package io.katib4j.tune.internal.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RewordingTest {
  /** A message that is edited would otherwise bring its Java back to the terminal unnoticed. */
  @Test
  void theLibraryStillSaysEveryPhrase() throws Exception {
    Path root =
        Path.of(Rewording.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    List<String> unsaid =
        new ArrayList<>(Rewording.PHRASES.stream().map(Map.Entry::getKey).toList());
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        if (!file.endsWith("Rewording.class")) {
          unsaid.removeIf(Files.readString(file, ISO_8859_1)::contains);
        }
      }
    }
    assertThat(unsaid).isEmpty();
  }

  @Test
  void adviceBecomesACommandAndOtherCallsStay() {
    assertThat(Rewording.of("Model.resume() threw. It stays in the cluster until delete(\"a-1\")."))
        .isEqualTo("Model.resume() threw. It stays in the cluster until 'katib4j delete a-1'.");
  }
}
