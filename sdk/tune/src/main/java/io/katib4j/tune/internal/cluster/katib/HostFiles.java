package io.katib4j.tune.internal.cluster.katib;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.katib4j.KatibException;
import io.katib4j.tune.internal.cluster.delivery.Courier;
import io.katib4j.tune.internal.cluster.delivery.DeliverySettings;
import io.katib4j.tune.internal.cluster.delivery.PodShell;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.host.TrialPods;
import io.katib4j.tune.internal.run.Outputs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads what an experiment's host has kept on the claim: through its pod, or a helper once that has
 * gone.
 */
record HostFiles(Kube kube, ExperimentView experiment, DeliverySettings delivery) {
  /** A pod takes seconds to start, so it brings the files of this many trials at once. */
  static final int BATCH = 500;

  /**
   * Returns a folder with copies of these files, which lasts until the next of that {@code
   * purpose}. A missing one is empty.
   */
  Path fetch(String purpose, List<String> names) {
    return Outputs.temporary(
        experiment.key() + "/" + purpose,
        target -> {
          Courier courier = new Courier(kube, delivery);
          PodShell host = host();
          try {
            courier.fetchFiles(experiment.ownPod(), experiment.key(), host, names, target);
          } catch (KatibException e) {
            if (host == null) {
              throw e;
            }
            // The host's pod goes when the experiment ends.
            courier.fetchFiles(experiment.ownPod(), experiment.key(), null, names, target);
          }
        });
  }

  /** Returns the logs of all of a rank's pods, one after the other. */
  String log(String trial, int rank) {
    String name = TrialPods.logName(trial, rank);
    try {
      return new String(Files.readAllBytes(fetch(name, List.of(name)).resolve(name)), UTF_8);
    } catch (IOException e) {
      throw new KatibException(
          "Cannot read the log of " + trial + ": " + e + ". Check the room in java.io.tmpdir.", e);
    }
  }

  /** Returns what is known of each trial's pods. */
  Map<String, List<TrialPods.Known>> pods(List<String> trials) throws IOException {
    Path folder = fetch("pods", trials.stream().map(TrialPods::recordName).toList());
    Map<String, List<TrialPods.Known>> pods = new HashMap<>();
    for (String trial : trials) {
      pods.put(trial, TrialPods.read(folder.resolve(TrialPods.recordName(trial))));
    }
    return pods;
  }

  @Nullable PodShell host() {
    return kube.list(Kind.POD, HostObjects.selector(experiment)).stream()
        .filter(pod -> pod.isLive() && pod.is("Ready"))
        .findFirst()
        .map(pod -> new PodShell(kube, pod.name(), HostObjects.CONTAINER))
        .orElse(null);
  }
}
