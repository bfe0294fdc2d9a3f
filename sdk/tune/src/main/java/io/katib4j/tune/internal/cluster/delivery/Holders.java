package io.katib4j.tune.internal.cluster.delivery;

import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.Pod;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The pods of ours that have a claim mounted. If it is ReadWriteOnce, they decide the node of all
 * that come after them.
 *
 * @param pods with those that have ended, which tell what their nodes have
 */
record Holders(String claim, List<Pod> pods) {
  private static final String EXPERIMENT_LABEL = "katib.kubeflow.org/experiment";

  static Holders of(Kube kube, String claim) {
    return new Holders(
        claim, kube.list(Kind.POD, Map.of(PodTemplate.CLAIM_LABEL, PodTemplate.claimLabel(claim))));
  }

  List<Pod> live() {
    return pods.stream().filter(Pod::isLive).toList();
  }

  /** Returns whether they hold it on a node that has been seen to give a pod these devices. */
  boolean haveNodeWith(Map<String, String> devices) {
    String node = node();
    return !node.isEmpty()
        && pods.stream()
            .map(pod -> new PodTemplate(pod.edit()))
            .anyMatch(pod -> pod.node().equals(node) && covers(pod.devices(), devices));
  }

  /** Says which experiments tie a ReadWriteOnce claim to which node, or null if none does. */
  @Nullable String tie() {
    List<String> experiments =
        placed()
            .map(pod -> pod.label(EXPERIMENT_LABEL))
            .filter(name -> !name.isEmpty())
            .distinct()
            .sorted()
            .toList();
    return experiments.isEmpty()
        ? null
        : "The claim "
            + claim
            + " is ReadWriteOnce, and is held on the node "
            + node()
            + " by the experiment"
            + (experiments.size() == 1 ? " " : "s ")
            + String.join(", ", experiments)
            + ", so all pods that use it must run there. For other nodes, give this search a"
            + " claim(...) of its own, a ReadWriteMany one, or imageRepository(...) with no claim.";
  }

  private String node() {
    return placed().map(Holders::nodeOf).findFirst().orElse("");
  }

  private Stream<Pod> placed() {
    return live().stream().filter(pod -> !nodeOf(pod).isEmpty());
  }

  private static String nodeOf(Pod pod) {
    return new PodTemplate(pod.edit()).node();
  }

  private static boolean covers(Map<String, String> given, Map<String, String> wanted) {
    return wanted.entrySet().stream()
        .allMatch(
            each ->
                PodTemplate.amount(given.getOrDefault(each.getKey(), "0"))
                    >= PodTemplate.amount(each.getValue()));
  }
}
