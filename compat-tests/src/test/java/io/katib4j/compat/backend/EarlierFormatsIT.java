package io.katib4j.compat.backend;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.katib4j.compat.support.HalfDone;
import io.katib4j.compat.support.Released;
import io.katib4j.tune.ExperimentResult;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Folders that earlier releases' own jars left half done. */
@Tag("full")
class EarlierFormatsIT {
  @ParameterizedTest
  @EnumSource
  void aFolderOpensWholeAndResumes(Released release, @TempDir Path folder) throws Exception {
    Path home = folder.resolve("home");
    HalfDone left = new HalfDone(Files.createDirectory(folder.resolve("shared")));
    HalfDone.program(release, folder, "earlier", left.shared(), home).succeed();
    Path record = home.resolve("experiments/earlier/experiment.json");
    assertThat(new ObjectMapper().readTree(record.toFile()).path("format").asInt())
        .isEqualTo(release.format());
    // Format 1 has no checkpoints, so its cut trial starts anew.
    List<Double> third =
        release == Released.FORMAT_1 ? List.of(39.5, 38.5, 37.5) : List.of(39.0, 38.0, 37.5);

    try (KatibClient katib = KatibClient.local(home)) {
      assertThat(katib.list()).containsExactly("earlier");
      ExperimentResult half = katib.get("earlier").result();
      assertThat(half.state()).isEqualTo(ExperimentState.INTERRUPTED);
      left.assertLeft(half, TrialState.PENDING);
      assertThat(half.trials().get(2).log()).contains("waits");
      katib.clean();

      ExperimentResult whole = left.resume(katib.get("earlier"));

      left.assertFinished(whole, third);
      assertThat(whole.trials().get(0).duration()).isEqualTo(half.trials().get(0).duration());
    }

    try (KatibClient katib = KatibClient.local(home)) {
      left.assertFinished(katib.get("earlier").result(), third);

      TrialResult sixth = katib.get("earlier").quiet().setMaxTrials(6).await().trials().get(5);

      assertThat(sixth.state()).isEqualTo(TrialState.EARLY_STOPPED);
      left.assertTrial(sixth, List.of(59.5, 58.5, 57.5));
    }
  }
}
