package io.katib4j.tune.internal.cluster.kube;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.google.common.net.HostAndPort;
import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.tune.internal.Advice;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.cluster.kube.Kubeconfig.Entry;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Finds the cluster and the user: in a given kubeconfig, the usual ones, or this pod's account. */
final class Logins {
  static final Path ACCOUNT = Path.of("/var/run/secrets/kubernetes.io/serviceaccount");

  private final Login login;
  private final Map<String, String> env;
  private final Path account;

  /** A context, with its parts looked up. Its name is "" for a pod's account. */
  record Target(String context, Entry cluster, Entry user, String namespace) {}

  Logins(Login login, Map<String, String> env, Path account) {
    this.login = login;
    this.env = env;
    this.account = account;
  }

  static KatibException refused(String problem) {
    return new KatibException("Cannot log in to a cluster: " + problem);
  }

  Map<String, String> env() {
    return env;
  }

  Target find() {
    Kubeconfig config = new Kubeconfig(files());
    Target target = target(config, requireNonNullElse(login.context(), config.current()));
    if (login.kubeconfig() == null) {
      warnIfIgnored("kubernetes.master", target.cluster().text("server"));
      warnIfIgnored("kubernetes.auth.token", target.user().text("token"));
      if (login.namespace() == null) {
        warnIfIgnored("kubernetes.namespace", target.namespace());
      }
    }
    return target;
  }

  /** fabric8's users may expect its settings to choose the cluster. */
  private void warnIfIgnored(String property, String used) {
    String name = property.toUpperCase(Locale.ROOT).replace('.', '_');
    String value = System.getProperty(property, variable(name));
    if (!value.isEmpty() && !value.equals(used)) {
      Log.warn(
          (variable(name).isEmpty() ? property : name)
              + " is ignored, as Katib4j logs in as kubectl does. Use a kubeconfig, or "
              + Advice.CLUSTER_OPTIONS
              + ".");
    }
  }

  /**
   * Returns the user as the files now have it, since logging in again rewrites them. One whose
   * context has gone, or leads to another server, stays as it was.
   */
  Entry userNow(Target first) {
    try {
      Target now = target(new Kubeconfig(files()), first.context());
      return now.cluster().text("server").equals(first.cluster().text("server"))
              && now.user().name().equals(first.user().name())
          ? now.user()
          : first.user();
    } catch (KatibException e) {
      return first.user();
    }
  }

  private Target target(Kubeconfig config, String name) {
    Entry context = name.isEmpty() ? null : config.get("context", name);
    String namespace =
        login.namespace() != null
            ? login.namespace()
            : context != null && context.has("namespace")
                ? context.text("namespace")
                : ownNamespace();
    if (context != null && context.has("cluster")) {
      return new Target(
          name,
          config.get("cluster", context.text("cluster")),
          context.has("user")
              ? config.get("user", context.text("user"))
              : new Entry("user", "", context.file(), Json.object()),
          namespace);
    }
    if (login.kubeconfig() != null || !isPod()) {
      throw context != null
          ? context.refused("names no cluster. Add one, or choose another context.")
          : refused(
              login.kubeconfig() != null
                  ? "the kubeconfig "
                      + login.kubeconfig()
                      + " has no current context. Name one with "
                      + Advice.CONTEXT
                      + "."
                  : "there is no kubeconfig with a current context in "
                      + candidates()
                      + ", and this is not a pod with a service account token. Set KUBECONFIG, or "
                      + Advice.LOCAL
                      + ".");
    }
    Path token = account.resolve("token");
    String address =
        HostAndPort.fromHost(variable("KUBERNETES_SERVICE_HOST"))
            + ":"
            + env.getOrDefault("KUBERNETES_SERVICE_PORT", "443");
    return new Target(
        name,
        new Entry(
            "cluster",
            "this pod's",
            token,
            Json.object()
                .put("server", "https://" + address)
                .put("certificate-authority", "ca.crt")),
        new Entry("user", "this pod's", token, Json.object().put("tokenFile", "token")),
        namespace);
  }

  private boolean isPod() {
    return !variable("KUBERNETES_SERVICE_HOST").isEmpty() && Files.exists(account.resolve("token"));
  }

  private String ownNamespace() {
    if (!isPod()) {
      return "default";
    }
    try {
      return variable("POD_NAMESPACE").isEmpty()
          ? Files.readString(account.resolve("namespace")).strip()
          : variable("POD_NAMESPACE");
    } catch (IOException e) {
      return "default";
    }
  }

  private List<Path> files() {
    Path file = login.kubeconfig();
    if (file == null) {
      return candidates().stream().filter(Files::exists).toList();
    }
    if (!Files.isReadable(file)) {
      throw refused("the kubeconfig " + file + " does not exist or cannot be read.");
    }
    return List.of(file);
  }

  private List<Path> candidates() {
    String list = System.getProperty("kubeconfig", variable("KUBECONFIG"));
    if (list.isEmpty()) {
      return List.of(
          Path.of(
              variable("HOME").isEmpty() ? System.getProperty("user.home") : variable("HOME"),
              ".kube",
              "config"));
    }
    return Splitter.on(File.pathSeparator)
        .omitEmptyStrings()
        .splitToStream(list)
        .map(Path::of)
        .toList();
  }

  private String variable(String name) {
    return env.getOrDefault(name, "");
  }
}
