package io.katib4j.tune.internal.cluster.kube;

import com.fasterxml.jackson.databind.JsonNode;
import io.katib4j.KatibException;
import io.katib4j.tune.internal.Advice;
import io.katib4j.tune.internal.spec.KatibRules;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A refusal or a failure of the Kubernetes API, with its fix. */
public final class KubeException extends KatibException {
  private static final long serialVersionUID = 1L;
  private static final String NAMESPACE_LABEL = "katib.kubeflow.org/metrics-collector-injection";

  /** The HTTP status, or 0 if there was no answer. */
  public final int code;

  /** The API server's own words. */
  public final String reason;

  private final boolean missingObject;

  private KubeException(
      String message, int code, String reason, boolean missingObject, @Nullable Throwable cause) {
    super(message, cause);
    this.code = code;
    this.reason = reason;
    this.missingObject = missingObject;
  }

  static KubeException of(
      Kube kube, String verb, Kind<?> kind, int code, JsonNode status, @Nullable Throwable cause) {
    String reason = status.path("message").asText().replaceAll("\\.$", "");
    boolean noNamespace = code == 404 && status.at("/details/kind").asText().equals("namespaces");
    boolean missingObject = code == 404 && status.at("/details/name").isTextual() && !noNamespace;
    String fix;
    if (code == 0) {
      fix =
          "The API server at "
              + kube.session.route.describe()
              + " did not answer. Check the kubeconfig, its certificate and the network.";
    } else if (code == 401 && !kube.session.route.isTls()) {
      fix = "Credentials are not sent to an http:// server. Give its https:// address.";
    } else if (code == 401) {
      fix = "The credentials are missing or have expired. Log in again.";
    } else if (noNamespace) {
      fix = "Name an existing one with " + Advice.NAMESPACE + ".";
    } else if (code == 404 && !missingObject && kind.apiVersion().equals(KatibRules.API_VERSION)) {
      fix =
          "Katib is not installed: the cluster does not serve "
              + KatibRules.API_VERSION
              + ". Install Katib, or tune with "
              + Advice.POOL
              + ".";
    } else if (reason.contains(NAMESPACE_LABEL)) {
      fix =
          "Have an administrator run: kubectl label namespace "
              + kube.namespace()
              + " "
              + NAMESPACE_LABEL
              + "=enabled";
    } else if (reason.contains("failed calling webhook")) {
      fix = "A webhook is down. Check that Katib's controller is running.";
    } else if (reason.contains("quota")) {
      fix = "Free some of the namespace's quota, or have it raised.";
    } else if (reason.contains(" cannot impersonate ")) {
      fix = "Ask an administrator for that right, or remove the kubeconfig's as fields.";
    } else if (code == 403 && reason.contains(" cannot ")) {
      fix =
          "Ask an administrator for that right. Kubeflow's kubeflow-edit role has all that tuning"
              + " needs. With "
              + Advice.POOL
              + ", so has Kubernetes' edit role.";
    } else {
      fix = "";
    }
    String message =
        "Cannot "
            + verb
            + " "
            + kind.plural()
            + " in the namespace "
            + kube.namespace()
            + ": "
            + reason
            + ". "
            + fix;
    return new KubeException(message.strip(), code, reason, missingObject, cause);
  }

  /** A login that has worked and now fails, which may be the network's fault. */
  static KubeException ofLogin(KatibException cause) {
    String message = String.valueOf(cause.getMessage());
    return new KubeException(message, 0, message, false, cause);
  }

  boolean isMissingObject() {
    return missingObject;
  }

  /** Returns whether the same call may work later with nothing changed. */
  public boolean mayHeal() {
    return code == 0 || code == 408 || code == 410 || code == 429 || code >= 500;
  }

  /** Makes a call, and returns null if it fails with this code. */
  public static <T> @Nullable T unless(int code, Supplier<@Nullable T> call) {
    try {
      return call.get();
    } catch (KubeException e) {
      if (e.code != code) {
        throw e;
      }
      return null;
    }
  }
}
