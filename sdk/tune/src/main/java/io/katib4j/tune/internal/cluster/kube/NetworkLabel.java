package io.katib4j.tune.internal.cluster.kube;

import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The label without which a whole Kubeflow keeps a namespace's pods from Katib's DB manager. */
public final class NetworkLabel {
  private static final String KEY = "app.kubernetes.io/part-of";
  private static final String VALUE = "kubeflow-profile";
  private static final Kind<KubeObject> NAMESPACE = new Kind<>("v1", "Namespace", KubeObject::new);
  private static final Kind<KubeObject> POLICY =
      new Kind<>("networking.k8s.io/v1", "NetworkPolicy", KubeObject::new);

  /** A policy drops or rejects packets. It has no say in names, nor on loopback. */
  private static final Pattern BLOCKED =
      Pattern.compile(
          "(?i)no answer in time|not answered yet|connect(ion)? timed out|connection refused|no"
              + " route to host");

  private NetworkLabel() {}

  /**
   * Returns what to add to a pod's failure to reach the DB manager, or nothing if it is not that.
   */
  public static String hint(Kube kube, String failure) {
    if (!BLOCKED.matcher(failure).find()
        || failure.matches("(?s).*(127\\.0\\.0\\.1|localhost).*")) {
      return "";
    }
    String label = label(kube);
    return VALUE.equals(label)
        ? ""
        : " On a whole Kubeflow, a NetworkPolicy lets only namespaces with a label reach the DB"
            + " manager"
            + (label == null ? ". If this one lacks it, have" : ", and this one lacks it. Have")
            + fix(kube);
  }

  /**
   * Returns a warning if this user can see that policy, and that the namespace lacks the label; or
   * null. It is no more than a warning, since another policy may let the pods in.
   *
   * @param home the DB manager's namespace
   */
  public static @Nullable String warning(Kube kube, String home) {
    String label = home.equals(kube.namespace()) ? null : label(kube);
    if (label == null || label.equals(VALUE)) {
      return null;
    }
    try {
      return kube.in(home).list(POLICY, Map.of()).stream()
          .filter(
              policy ->
                  policy.json.at("/spec/podSelector").toString().contains("db-manager")
                      && policy.json.at("/spec/ingress").toString().contains(VALUE))
          .findFirst()
          .map(
              policy ->
                  "Trials may be unable to report: the NetworkPolicy "
                      + policy.name()
                      + " in "
                      + home
                      + " admits to the DB manager namespaces with a label that this one lacks."
                      + " Have"
                      + fix(kube))
          .orElse(null);
    } catch (KubeException e) {
      return null;
    }
  }

  /** Returns the label's value, which is empty if it is not set, or null if it cannot be seen. */
  private static @Nullable String label(Kube kube) {
    try {
      KubeObject namespace = kube.in("").get(NAMESPACE, kube.namespace());
      return namespace == null ? null : namespace.label(KEY);
    } catch (KubeException e) {
      return null;
    }
  }

  private static String fix(Kube kube) {
    return " an administrator run: kubectl label namespace "
        + kube.namespace()
        + " "
        + KEY
        + "="
        + VALUE;
  }
}
