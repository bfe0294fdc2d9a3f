package io.katib4j.tune.internal.cluster.kube;

import static java.util.Objects.requireNonNullElse;

import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Explains a pod that does not fit the namespace's rules, or the cluster's machines. */
public final class PodRejection {
  /** How to let our pods into a claim of the user's. */
  public static final String OPEN_CLAIM =
      "Katib4j changes no owner or mode of your files. Open them to user 1000, or have Kubernetes"
          + " give them all to its group, for good, with podPatch(\"spec: {securityContext:"
          + " {fsGroup: 1000}}\").";

  private static final String ARCHITECTURE = "kubernetes.io/arch";
  private static final Pattern LIMIT_RANGE =
      Pattern.compile("(maximum|minimum) \\S+ usage per (Container|Pod)|limit to request ratio");

  /** Our pods ask for no more than their limits, so this is of a limit that a LimitRange added. */
  private static final Pattern ABOVE_LIMIT =
      Pattern.compile("must be less than or equal to \\S+ limit");

  /** What the scheduler says only of a node that has passed the selector. */
  private static final Pattern PAST_SELECTOR =
      Pattern.compile(
          "(?i)insufficient|too many pods|anti-affinity|pod affinity|volume|topology|free ports");

  private PodRejection() {}

  /**
   * Returns the cause and the fix if the API server's words are a LimitRange's refusal, or null.
   */
  public static @Nullable String limitRange(String subject, String refusal, String fix) {
    boolean certain = LIMIT_RANGE.matcher(refusal).find();
    if (!certain && !ABOVE_LIMIT.matcher(refusal).find()) {
      return null;
    }
    return subject
        + (certain
            ? " is outside the namespace's LimitRange: "
            : " asks for more than its limit, which the namespace's LimitRange sets for a pod that"
                + " has none: ")
        + refusal
        + ". "
        + fix
        + " kubectl describe limitrange shows the bounds.";
  }

  /** Explains why the pod of Katib's own suggestion service cannot be created. */
  public static Finding stockService(String refusal) {
    String subject = "The pod of Katib's suggestion service";
    String ours =
        " Or use Katib4j's service, which tune() does without katibSuggestions(true) if you may"
            + " create Deployments and Services.";
    if (refusal.contains("violates PodSecurity")) {
      return new Finding(
          subject
              + " is refused by the namespace's Pod Security level: "
              + refusal
              + ". Have an administrator give the algorithm a securityContext in katib-config."
              + ours,
          true);
    }
    String fix = "Have an administrator change the algorithm's entry in katib-config." + ours;
    String bounds = limitRange(subject, refusal, fix);
    Finding usual = PodDiagnosis.cannotCreate(refusal);
    return usual.overQuota()
        ? usual
        : new Finding(
            requireNonNullElse(bounds, subject + " cannot be created: " + refusal + ". " + fix),
            usual.fatal());
  }

  /**
   * Returns the cause and the fix if a pod's selector has an architecture and fits no node, or
   * null. That can heal, where an autoscaler adds such a node.
   */
  public static @Nullable String architecture(Pod pod, String unscheduled) {
    Map<String, String> selector = pod.nodeSelector();
    String wanted = selector.remove(ARCHITECTURE);
    if (wanted == null
        || !unscheduled.contains("didn't match Pod's node affinity/selector")
        || PAST_SELECTOR.matcher(unscheduled).find()) {
      return null;
    }
    String other = wanted.equals("amd64") ? "arm64" : "amd64";
    return "It needs a node of the architecture "
        + wanted
        + (selector.isEmpty() ? "" : " with the labels " + selector)
        + (pod.hasNodeAffinity() ? " that meets its node affinity" : "")
        + ", and the cluster has none that it may use. If the nodes are "
        + other
        + ", set architecture(\""
        + other
        + "\")."
        + (unscheduled.contains("taint") ? " A tainted node needs toleration(...)." : "");
  }

  /** Returns what to add to a failure of Ubuntu 26.04's tar, which needs openat2, or nothing. */
  public static String oldKernel(String failure) {
    return failure.matches("(?s).*tar: .*Function not implemented.*")
        ? " This image's tar needs Linux 5.6. Choose an older baseImage(...), such as"
            + " docker.io/library/ubuntu:24.04, and pods take only their Java from this one."
        : "";
  }

  /** Returns what to add to a failure that may come of a claim's owner and mode, or nothing. */
  static String closedClaim(Pod pod, String failure) {
    return pod.leavesClaimAlone() && failure.matches("(?s).*(AccessDenied|Permission denied).*")
        ? " If that is on a mounted claim: " + OPEN_CLAIM
        : "";
  }

  /** Returns what to add to a failure that tells of an image for other machines, or nothing. */
  static String foreignImage(String failure) {
    return failure.matches(
            "(?is).*(exec format error|no match for platform|no matching manifest).*")
        ? " The image is for another architecture than its node's. Use one that is built for both,"
            + " or match them with architecture(...), or in a manifest with a nodeSelector on "
            + ARCHITECTURE
            + "."
        : "";
  }
}
