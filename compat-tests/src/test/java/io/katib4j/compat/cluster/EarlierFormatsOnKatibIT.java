package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.HalfDone;
import io.katib4j.compat.support.Released;
import io.katib4j.compat.support.Rig;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialState;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Experiments and volumes that earlier releases' own jars left half done. */
@Tag("rig")
@Execution(ExecutionMode.CONCURRENT)
class EarlierFormatsOnKatibIT {
  @ParameterizedTest
  @EnumSource
  void anExperimentOpensWholeGoesOnAndIsDeleted(Released release, @TempDir Path folder)
      throws Exception {
    String name = "format-" + release.format();
    Rig.claim(name);
    Rig.claim(name + "-shared");
    Rig.onCluster(HalfDone.program(release, folder, name, "/shared")).succeed();
    assertThat(Rig.get("experiment", name).at("/metadata/annotations/katib4j.io~1format").asInt())
        .isEqualTo(release.format());
    HalfDone left = new HalfDone(Rig.hostPath(name + "-shared"));
    // Format 1 has no stop(), so its third trial is still in its first pod.
    boolean stopped = release != Released.FORMAT_1;
    // Nor does it have checkpoints, so that trial starts anew.
    List<Double> third = stopped ? List.of(39.0, 38.0, 37.5) : List.of(39.5, 38.5, 37.5);

    try (KatibClient katib = connect(name)) {
      ExperimentResult half = katib.get(name).result();
      assertThat(half.state())
          .isEqualTo(stopped ? ExperimentState.INTERRUPTED : ExperimentState.RUNNING);
      left.assertLeft(half, stopped ? TrialState.PENDING : TrialState.RUNNING);
      HalfDone.assertHistories(half.trials().get(2), List.of(39.0, 38.0));
      katib.clean();

      if (!stopped) {
        katib.get(name).stop();
      }
      assertThat(left.resume(katib.get(name)).state()).isEqualTo(ExperimentState.SUCCEEDED);
    }

    try (KatibClient katib = connect(name)) {
      left.assertFinished(katib.get(name).result(), third);
      katib.delete(name);

      assertThat(katib.list()).doesNotContain(name);
    }
    try (Stream<Path> files = Files.walk(Rig.hostPath(name))) {
      assertThat(files.filter(Files::isRegularFile)).isEmpty();
    }
    // The rig has few volumes.
    Rig.kubectl("delete", "pvc", "--wait=false", name, name + "-shared");
  }

  private static KatibClient connect(String claim) {
    return KatibClient.connect(Rig.as("admin").claim(claim).build());
  }
}
