package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.Trial;
import io.katib4j.compat.support.Rig;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What one trial on a pool's worker can do to the next, in a real container. */
@Tag("rig")
class PoolWorkerIT {
  private static final List<String> LITTER = List.of("litter", "/dev/shm/litter");

  @Tag("slow")
  @Test
  void litterAndALackOfMemoryStayWithTheirTrial() {
    try (KatibClient katib = KatibClient.connect(Rig.editor().katib(false).build())) {
      Experiment experiment =
          katib.tune(
              Rig.spec("litter", 4).jvmOptions("-XX:MaxDirectMemorySize=4g").build(),
              PoolWorkerIT::act);
      List<TrialResult> trials = experiment.await().trials();

      assertThat(trials)
          .map(TrialResult::state)
          .containsExactly(
              TrialState.SUCCEEDED, TrialState.FAILED, TrialState.SUCCEEDED, TrialState.SUCCEEDED);
      assertThat(trials.get(1).message()).contains("OOMKilled", "memory(");
      assertThat(trials).allSatisfy(each -> assertThat(each.log()).contains("found [] and 0"));
      katib.delete("litter");
    }
  }

  @Tag("slow")
  @Test
  void oneHelperBringsAllTheOutputsOfAFinishedPool() throws Exception {
    Rig.claim("outputs");
    String readers = "-lkatib4j.io/helper=reader,katib4j.io/claim=outputs";
    try (KatibClient katib =
        KatibClient.connect(Rig.editor().katib(false).claim("outputs").build())) {
      List<TrialResult> trials =
          katib
              .tune(
                  Rig.spec("outputs", 3).build(),
                  trial -> {
                    Files.writeString(trial.outputDirectory().resolve("name"), trial.name());
                    trial.reportMetric("loss", 1);
                  })
              .await()
              .trials();

      assertThat(trials.get(0).outputDirectory().resolve("name")).hasContent("outputs-t1");
      String first = Rig.kubectl("get", "pods", "-oname", readers);
      assertThat(trials)
          .allSatisfy(
              each -> assertThat(each.outputDirectory().resolve("name")).hasContent(each.name()));

      assertThat(Rig.kubectl("get", "pods", "-oname", readers)).isNotBlank().isEqualTo(first);
      katib.delete("outputs");
    }
    assertThat(Rig.kubectl("get", "pods", "-oname", readers)).isBlank();
    Rig.kubectl("delete", "pvc", "--wait=false", "outputs");
  }

  private static void act(Trial trial) throws Exception {
    System.out.printf(
        "found %s and %d, with %s%n",
        LITTER.stream().filter(file -> Files.exists(Path.of(file))).toList(),
        ProcessHandle.allProcesses()
            .filter(each -> each.info().command().orElse("").matches(".*(sleep|busybox|coreutils)"))
            .count(),
        ManagementFactory.getRuntimeMXBean().getInputArguments());
    for (String file : LITTER) {
      Files.writeString(Path.of(file), "");
    }
    // With no parent and none of the trial's variables.
    new ProcessBuilder("sh", "-c", "env -i sleep 600 &").start().waitFor();
    if (trial.name().matches(".*-t2(-.*)?")) {
      System.out.println(
          Stream.generate(() -> ByteBuffer.allocateDirect(64 << 20)).limit(40).toList().size());
    }
    trial.reportMetric("loss", 1);
  }
}
