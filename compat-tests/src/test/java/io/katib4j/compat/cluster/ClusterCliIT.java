package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.support.Checkout;
import io.katib4j.compat.support.Command;
import io.katib4j.compat.support.Rig;
import io.katib4j.tune.KatibClient;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The runnable jar against Katib, with an editor's rights. */
@Tag("rig")
@Execution(ExecutionMode.CONCURRENT)
class ClusterCliIT {
  @Test
  void anEditorFollowsReadsAndDeletesAnExperiment() throws Exception {
    try (KatibClient katib = KatibClient.connect(Rig.editor().build())) {
      String name =
          katib
              .tune(
                  Rig.spec("from-a-shell", 1).build(),
                  trial -> {
                    System.out.println("hello");
                    trial.reportMetric("loss", 0.25);
                  })
              .name();

      assertThat(cli("logs", name, "-f").succeed().out()).isEqualTo("hello\n");
      assertThat(cli("watch", name).succeed().out()).contains("Best: trial 1, loss=0.25");
      assertThat(cli("list", "-n", "team").succeed().out())
          .containsPattern(name + " +SUCCEEDED +1/1 .* 0.25");
      cli("delete", name, "--yes").succeed();
      assertThat(katib.list()).doesNotContain(name);
    }
  }

  private static Command cli(Object... words) {
    return Rig.onCluster(Command.java("-jar", Checkout.CLI, "--context", "editor", List.of(words)));
  }
}
