package io.katib4j.tune.internal.cluster.kube;

import static com.google.common.base.Strings.isNullOrEmpty;
import static com.google.common.base.Strings.nullToEmpty;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.net.HostAndPort;
import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.Context;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.CertUtils;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import io.katib4j.KatibException;
import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.tune.internal.Advice;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds the cluster and the user: in a given kubeconfig, the usual ones, or this pod's account. */
final class Logins {
  static final Path ACCOUNT = Path.of("/var/run/secrets/kubernetes.io/serviceaccount");

  final Map<String, String> env;
  private final Login login;
  private final Path account;

  /** fabric8's reading of a context, with the entries that hold what it leaves out. */
  record Target(String where, Config config, Cluster cluster, AuthInfo user, Route route) {
    /** Returns a field's data, or else the text of the file that it names, or else "". */
    String read(String field, @Nullable String data, @Nullable String path) {
      try {
        if (!isNullOrEmpty(data)) {
          return new String(
              CertUtils.getInputStreamFromDataOrFile(data, null).readAllBytes(), UTF_8);
        }
        return isNullOrEmpty(path) ? "" : Files.readString(resolve(path)).replace("\uFEFF", "");
      } catch (IOException | InvalidPathException e) {
        throw refused(
            "has a %s that cannot be read (%s). Correct the path, which starts at the kubeconfig's folder."
                .formatted(field, e));
      }
    }

    /** Resolves a path of the user's that fabric8 does not. */
    Path resolve(String path) {
      return Path.of(path).isAbsolute()
          ? Path.of(path)
          : config.getFileWithAuthInfo().toPath().resolveSibling(path);
    }

    KatibException refused(String problem) {
      return Logins.refused(where, problem);
    }

    /** Leaves out the entries, which hold secrets. */
    @Override
    public String toString() {
      return where;
    }
  }

  Logins(Login login, Map<String, String> env, Path account) {
    this.login = login;
    this.env = env;
    this.account = account;
  }

  static KatibException refused(String where, String problem) {
    return new KatibException("Cannot log in to a cluster: " + where + " " + problem);
  }

  Target find() {
    Target target = find(login.context());
    Config config = target.config();
    config.setNamespace(
        requireNonNullElse(
            login.namespace(),
            isNullOrEmpty(config.getNamespace()) ? ownNamespace(target) : config.getNamespace()));
    if (login.kubeconfig() == null) {
      if (!System.getProperty("kubeconfig", variable("KUBECONFIG"))
          .equals(variable("KUBECONFIG"))) {
        Log.warn("Logging in with " + target + ", as the system property kubeconfig says.");
      }
      warnIfIgnored("kubernetes.master", target.cluster().getServer());
      warnIfIgnored("kubernetes.auth.token", target.user().getToken());
      if (login.namespace() == null) {
        warnIfIgnored("kubernetes.namespace", config.getNamespace());
      }
    }
    return target;
  }

  /**
   * Returns a login as the files now have it, since logging in again rewrites them. One that has
   * gone, or leads to another server or user, stays as it was.
   */
  Target findAgain(Target first) {
    var context = first.config().getCurrentContext();
    try {
      if (context != null) {
        Target now = find(context.getName());
        var again = now.config().getCurrentContext();
        if (again != null
            && Objects.equals(again.getContext().getUser(), context.getContext().getUser())
            && now.route().server.equals(first.route().server)) {
          return now;
        }
      }
      return first;
    } catch (KatibException e) {
      return first;
    }
  }

  private Target find(@Nullable String wanted) {
    Path given = login.kubeconfig();
    List<Path> paths =
        given != null
            ? List.of(given)
            : Config.getKubeconfigFilenames().stream()
                .filter(each -> !each.isEmpty())
                .map(Path::of)
                .toList();
    var files =
        paths.stream()
            .filter(path -> given != null || Files.exists(path))
            .map(path -> Kubeconfig.parse(path.toAbsolutePath()))
            .toList();
    String name = nullToEmpty(wanted);
    for (var file : files) {
      name = name.isEmpty() ? nullToEmpty(file.getCurrentContext()) : name;
    }
    String all = "the kubeconfig " + (paths.size() == 1 ? paths.get(0) : paths);
    Context context =
        name.isEmpty()
            ? new Context()
            : Kubeconfig.entry(
                all,
                "context",
                name,
                files,
                f -> f.getContexts(),
                e -> e.getName(),
                e -> e.getContext());
    if (isNullOrEmpty(context.getCluster())) {
      if (given == null && isPod()) {
        return ofPod(context.getNamespace());
      }
      throw refused(
          all,
          given != null || !name.isEmpty()
              ? "has no current context that names a cluster. Choose one with "
                  + Advice.CONTEXT
                  + "."
              : "is missing or has no current context, and this is not a pod with a service account"
                  + " token. Set KUBECONFIG, or "
                  + Advice.LOCAL
                  + ".");
    }
    Cluster cluster =
        Kubeconfig.entry(
            all,
            "cluster",
            context.getCluster(),
            files,
            f -> f.getClusters(),
            e -> e.getName(),
            e -> e.getCluster());
    AuthInfo user =
        isNullOrEmpty(context.getUser())
            ? new AuthInfo()
            : Kubeconfig.entry(
                all,
                "user",
                context.getUser(),
                files,
                f -> f.getUsers(),
                e -> e.getName(),
                e -> e.getUser());
    String where = "the context " + Names.quote(name) + " of " + all;
    // This comes first, as fabric8 would probe a server with no scheme and settle for http.
    Route route = new Route(where, cluster, env);
    Config config = Config.empty();
    // With a token provider, fabric8 leaves the plugin to us.
    config.setOauthTokenProvider(() -> "");
    KubeConfigUtils.merge(
        config, name, files.toArray(io.fabric8.kubernetes.api.model.Config[]::new));
    return new Target(where, config, cluster, user, route);
  }

  /** fabric8 reads a pod's account only together with its own properties and variables. */
  private Target ofPod(@Nullable String namespace) {
    Cluster cluster = new Cluster();
    cluster.setServer(
        "https://%s:%s"
            .formatted(
                HostAndPort.fromHost(variable("KUBERNETES_SERVICE_HOST")),
                env.getOrDefault("KUBERNETES_SERVICE_PORT", "443")));
    AuthInfo user = new AuthInfo();
    user.setTokenFile(account.resolve("token").toAbsolutePath().toString());
    Config config = Config.empty();
    config.setCaCertFile(account.resolve("ca.crt").toAbsolutePath().toString());
    config.setNamespace(namespace);
    String where = "this pod's service account";
    return new Target(where, config, cluster, user, new Route(where, cluster, env));
  }

  private boolean isPod() {
    return !variable("KUBERNETES_SERVICE_HOST").isEmpty() && Files.exists(account.resolve("token"));
  }

  private String ownNamespace(Target target) {
    Path file = account.resolve("namespace").toAbsolutePath();
    if (isPod() && !variable("POD_NAMESPACE").isEmpty()) {
      return variable("POD_NAMESPACE");
    }
    return isPod() && Files.isReadable(file)
        ? target.read("namespace", null, file.toString()).strip()
        : "default";
  }

  /** fabric8's users may expect its settings to choose the cluster. */
  private void warnIfIgnored(String property, @Nullable String used) {
    String name = property.toUpperCase(Locale.ROOT).replace('.', '_');
    String value = System.getProperty(property, variable(name));
    if (!value.isEmpty() && !value.equals(used)) {
      Log.warn(
          "%s is ignored, as Katib4j logs in as kubectl does. Use a kubeconfig, or %s."
              .formatted(variable(name).isEmpty() ? property : name, Advice.CLUSTER_OPTIONS));
    }
  }

  private String variable(String name) {
    return env.getOrDefault(name, "");
  }
}
