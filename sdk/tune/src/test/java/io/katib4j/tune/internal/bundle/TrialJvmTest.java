package io.katib4j.tune.internal.bundle;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.internal.spec.Resources;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TrialJvmTest {
  @Test
  void compilingIsPutOffButNotCappedAndTheUsersOptionComesLast() {
    Resources resources =
        new Resources(null, null, Map.of(), List.of("-XX:CompileThresholdScaling=1"));
    assertThat(new TrialJvm(resources, 1, 1L << 30, false).arguments("trial.jar"))
        .containsSubsequence(
            "-XX:CompileThresholdScaling=4", "-XX:CompileThresholdScaling=1", "-jar")
        .noneMatch(option -> option.contains("Tiered"));
  }
}
