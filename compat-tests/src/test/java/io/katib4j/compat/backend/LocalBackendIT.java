package io.katib4j.compat.backend;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.tune.Experiment;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class LocalBackendIT extends BackendContract {
  @TempDir static Path home;

  @Override
  protected KatibClient connect() {
    return KatibClient.local(home);
  }

  @Override
  protected void assertNothingRuns(Experiment experiment) {
    assertThat(ProcessHandle.current().children())
        .noneMatch(
            child ->
                child
                    .info()
                    .commandLine()
                    .orElse("")
                    .contains("/" + experiment.name() + "/bundle"));
  }

  @Test
  void aTrialIsAnotherProcessWithALog() {
    Experiment experiment =
        katib.tune(
            spec("child", 1).build(),
            trial -> {
              System.out.println("größe");
              trial.reportMetric("loss", ProcessHandle.current().pid());
            });
    TrialResult trial = experiment.await().best();
    List<String> lines = new ArrayList<>();
    trial.followLog(lines::add);
    assertThat((long) trial.objective()).isNotEqualTo(ProcessHandle.current().pid());
    assertThat(trial.log()).isEqualTo("größe\n");
    assertThat(lines).containsExactly("größe");
  }
}
