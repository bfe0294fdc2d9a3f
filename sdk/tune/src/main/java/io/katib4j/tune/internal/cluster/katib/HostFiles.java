package io.katib4j.tune.internal.cluster.katib;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import com.google.common.collect.Maps;
import io.katib4j.KatibException;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.delivery.BundleTransfer;
import io.katib4j.tune.internal.cluster.delivery.DeliverySettings;
import io.katib4j.tune.internal.cluster.delivery.PodShell;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.host.PodHost;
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
final class HostFiles {
  /** A pod takes seconds to start, so it brings the files of this many trials at once. */
  static final int BATCH = 500;

  final Kube kube;
  final ExperimentView experiment;
  private final DeliverySettings delivery;
  private volatile List<String> names = List.of();

  HostFiles(Kube kube, ExperimentView experiment, DeliverySettings delivery) {
    this.kube = kube;
    this.experiment = experiment;
    this.delivery = delivery;
  }

  /** Returns a trial's folder of outputs. */
  String output(String trial) {
    return requireNonNull(paths(List.of(trial), "output", "").get(trial));
  }

  /** Returns copies of point logs by trial, which last until the next of that {@code purpose}. */
  Map<String, Path> points(String purpose, List<String> trials) {
    return fetch("points/" + purpose, paths(trials, "points.bin", ".log"));
  }

  /**
   * Returns where one file of each trial is. Format 3 has it under the trial's name, with a suffix.
   */
  private Map<String, String> paths(List<String> trials, String file, String suffix) {
    if (experiment.format() < 4) {
      return Maps.toMap(trials, trial -> trial + suffix);
    }
    if (trials.stream().anyMatch(trial -> number(trial) == 0)) {
      try {
        names = PodHost.names(requireNonNull(fetch("names", Map.of("", PodHost.NAMES)).get("")));
      } catch (IOException e) {
        throw new KatibException(
            "Cannot read which trials the claim has: " + e + ". Try again.", e);
      }
    }
    return Maps.toMap(trials, trial -> "trials/" + number(trial) + "/" + file);
  }

  private int number(String trial) {
    int own = ServiceConfig.numberOf(experiment.name(), experiment.key(), trial);
    return own != 0 ? own : PodHost.number(names, trial);
  }

  /** Returns copies of files, under the same keys. A missing one is empty. */
  private Map<String, Path> fetch(String purpose, Map<String, String> paths) {
    List<String> files = paths.values().stream().distinct().toList();
    Path folder =
        Outputs.temporary(
            experiment.key() + "/" + purpose,
            target -> {
              BundleTransfer transfer = new BundleTransfer(kube, delivery);
              PodShell host = host();
              try {
                transfer.fetchFiles(experiment.ownPod(), experiment.key(), host, files, target);
              } catch (KatibException e) {
                if (host == null) {
                  throw e;
                }
                // The host's pod goes when the experiment ends.
                transfer.fetchFiles(experiment.ownPod(), experiment.key(), null, files, target);
              }
            });
    return Maps.transformValues(paths, folder::resolve);
  }

  /**
   * Returns the running trials' latest values by trial and metric, or none if the host has no pod
   * now.
   */
  Map<String, Map<String, Double>> latest() {
    PodShell host = host();
    try {
      return host == null
          ? Map.of()
          : Json.MAPPER.readValue(
              host.run(
                  "read the latest metrics",
                  "cat " + SuggestionMain.LATEST + " 2>/dev/null || echo {}\n"),
              new TypeReference<Map<String, Map<String, Double>>>() {});
    } catch (JsonProcessingException e) {
      throw new KatibException("Cannot read the latest metrics: " + e.getOriginalMessage(), e);
    }
  }

  /** Returns the logs of all of a rank's pods, one after the other. */
  String log(String trial, int rank) {
    String file = rank == 0 ? "log.txt" : "log-" + rank + ".txt";
    Map<String, Path> copies =
        fetch(trial + "/" + file, paths(List.of(trial), file, "." + rank + ".txt"));
    try {
      return new String(Files.readAllBytes(requireNonNull(copies.get(trial))), UTF_8);
    } catch (IOException e) {
      throw new KatibException(
          "Cannot read the log of " + trial + ": " + e + ". Check the room in java.io.tmpdir.", e);
    }
  }

  /** Returns what is known of each trial's pods. */
  Map<String, List<TrialPods.Known>> pods(List<String> trials) throws IOException {
    Map<String, List<TrialPods.Known>> pods = new HashMap<>();
    for (Map.Entry<String, Path> each :
        fetch("pods", paths(trials, TrialPods.FILE, ".pods")).entrySet()) {
      pods.put(each.getKey(), TrialPods.read(each.getValue()));
    }
    return pods;
  }

  private @Nullable PodShell host() {
    return kube.list(Kind.POD, HostObjects.selector(experiment)).stream()
        .filter(pod -> pod.isLive() && pod.is("Ready"))
        .findFirst()
        .map(pod -> new PodShell(kube, pod.name(), HostObjects.CONTAINER))
        .orElse(null);
  }
}
