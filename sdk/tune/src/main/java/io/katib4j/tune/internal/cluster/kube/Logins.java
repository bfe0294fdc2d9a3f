package io.katib4j.tune.internal.cluster.kube;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import io.katib4j.KatibException;
import io.katib4j.internal.Names;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Finds the cluster and the credentials: a given kubeconfig, the usual one, or this pod's account.
 */
final class Logins {
  private static final int TIMEOUT_MILLIS = 15_000;

  private Logins() {}

  static Config resolve(Login login) {
    Path file = login.kubeconfig();
    String context = login.context();
    if (file != null && !Files.isReadable(file)) {
      throw new KatibException(
          "Cannot log in to a cluster: the kubeconfig "
              + file
              + " does not exist or cannot be read.");
    }
    Config config;
    try {
      config = file == null ? Config.autoConfigure(context) : Config.empty();
      if (file != null) {
        KubeConfigUtils.merge(config, context, KubeConfigUtils.parseConfig(file.toFile()));
      }
    } catch (RuntimeException e) {
      throw new KatibException(
          "Cannot log in to a cluster: the kubeconfig cannot be used: "
              + e.getMessage()
              + ". Check it with kubectl.",
          e);
    }
    // fabric8 falls back to the current context, which may be another cluster.
    if (context != null
        && (config.getCurrentContext() == null
            || !context.equals(config.getCurrentContext().getName()))) {
      List<String> known = config.getContexts().stream().map(each -> each.getName()).toList();
      throw new KatibException(
          "Cannot log in to a cluster: the kubeconfig has no context "
              + Names.quote(context)
              + ". It has "
              + known
              + "."
              + Names.suggestion(context, known));
    }
    if (config.getCurrentContext() == null
        && config.getMasterUrl().contains("kubernetes.default.svc")) {
      throw new KatibException(
          "Cannot log in to a cluster: there is no kubeconfig with a current context, and this is"
              + " not a pod. Set KUBECONFIG, or use KatibClient.local().");
    }
    config.setNamespace(
        login.namespace() != null
            ? login.namespace()
            : requireNonNullElse(config.getNamespace(), "default"));
    config.setConnectionTimeout(TIMEOUT_MILLIS);
    config.setRequestTimeout(TIMEOUT_MILLIS);
    config.setRequestRetryBackoffLimit(3);
    config.setWatchReconnectInterval(250);

    // The JDK's HTTP/2 client can hang on a connection that the API server has closed.
    config.setHttp2Disable(true);
    return config;
  }
}
