package io.katib4j.tune.internal.bundle;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.internal.spec.Resources;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TrialJvmTest {
  private static List<String> arguments(Map<String, String> env, String... options) {
    return new TrialJvm(new Resources(null, null, env, List.of(options)), 1, 1L << 30, false)
        .arguments("trial.jar");
  }

  @Test
  void nothingOfOursTunesTheCompilerOrTheCollectorAndTheUsersOptionComesLast() {
    assertThat(arguments(Map.of(), "-Xmx100m"))
        .containsSubsequence("-Xmx854m", "-Xmx100m", "-jar")
        .noneMatch(option -> option.matches(".*(Tiered|Compile|GC).*"));
  }

  @Test
  void oursYieldWhereOrderWouldNotMakeThem() {
    for (String option : List.of("-XX:MaxRAMPercentage=50", "-Xms900m")) {
      assertThat(arguments(Map.of(), option))
          .containsSubsequence("-XX:MaxRAM=1024m", option)
          .noneMatch(each -> each.startsWith("-Xmx"));
    }
    assertThat(arguments(Map.of("JAVA_TOOL_OPTIONS", "-Xmx1g -XX:-ExitOnOutOfMemoryError")))
        .noneMatch(each -> each.matches("-Xmx.*|.*ExitOnOut.*"))
        .contains("-XX:ActiveProcessorCount=1");
  }
}
