package io.katib4j.compat.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.katib4j.compat.backend.BackendContract;
import io.katib4j.compat.support.Rig;
import io.katib4j.compat.support.Waits;
import io.katib4j.tune.Experiment;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.ResumePolicy;
import io.katib4j.tune.TrialResult;
import io.katib4j.tune.TrialState;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * The contract on Katib. It logs in as the administrator, who may port-forward to read histories.
 */
@Tag("rig")
@Execution(ExecutionMode.CONCURRENT)
abstract class ClusterContract extends BackendContract {
  private final String namespace;
  private final boolean katibSuggestions;

  ClusterContract(String namespace, boolean katibSuggestions) {
    this.namespace = namespace;
    this.katibSuggestions = katibSuggestions;
  }

  @Override
  protected KatibClient connect() throws Exception {
    Rig.namespace(namespace);
    Rig.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted");
    return KatibClient.connect(
        Rig.as("admin")
            .namespace(namespace)
            .katibSuggestions(katibSuggestions)
            .resumePolicy(ResumePolicy.LONG_RUNNING)
            .build());
  }

  /** Long-running pods would add up until the node is full. */
  @Override
  protected void discard(String name) throws Exception {
    Rig.kubectl(
        "delete", "experiment", name, "-n", namespace, "--ignore-not-found", "--wait=false");
  }

  @Override
  protected boolean usesOurSamplers() {
    return !katibSuggestions;
  }

  @Override
  protected Path gate(Path folder) {
    return Path.of("/tmp/gate");
  }

  @Override
  protected void open(Experiment experiment, int trial, Path gate) {
    Waits.until(
        () -> {
          TrialResult waiting = experiment.result().trials().get(trial);
          assertThat(waiting.state()).isEqualTo(TrialState.RUNNING);
          Rig.kubectl("exec", "-n", namespace, "job/" + waiting.name(), "--", "touch", gate);
        });
  }

  @Override
  protected void assertNothingRuns(Experiment experiment) throws Exception {
    assertThat(
            Rig.kubectl(
                "get",
                "pods",
                "-n",
                namespace,
                "-l",
                "katib.kubeflow.org/trial,katib.kubeflow.org/experiment=" + experiment.name(),
                "-ojsonpath={..phase}"))
        .isEqualTo("Succeeded");
  }
}
