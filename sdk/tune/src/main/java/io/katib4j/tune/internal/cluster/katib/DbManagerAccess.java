package io.katib4j.tune.internal.cluster.katib;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.LocalPortForward;
import io.katib4j.KatibException;
import io.katib4j.internal.Address;
import io.katib4j.internal.Log;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.DbManagerException;
import io.katib4j.proto.Observation;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.cluster.kube.Service;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reaches the DB manager from where the user sits: directly in a pod, and by a port-forward
 * outside.
 */
final class DbManagerAccess {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final Pattern SERVICE =
      Pattern.compile("(?!localhost$)([a-z][-a-z0-9]*)(?:\\.([-a-z0-9]+)(?:\\.svc(?:\\..*)?)?)?");

  private final Kube kube;
  private final Address address;

  DbManagerAccess(Kube kube, Address address) {
    this.kube = kube;
    this.address = address;
  }

  List<Observation> read(String trial, String storedAs, String metric) {
    return with("read the history of " + trial, client -> client.get(storedAs, metric, TIMEOUT));
  }

  /** Removes the rows of these trial names, through a pod if need be, or says that they stay. */
  void remove(ExperimentView experiment, List<String> names) {
    if (names.isEmpty()) {
      return;
    }
    try {
      try {
        with(
            "remove them",
            client -> {
              delete(client, names);
              return names;
            });
      } catch (KatibException e) {
        if (experiment.format() < 2) {
          throw e;
        }
        RowSweeper.run(kube, experiment, address, names);
      }
    } catch (KatibException e) {
      Log.warn(
          "Some rows of "
              + experiment.name()
              + " stay in Katib's database, under trial names such as "
              + names.get(0)
              + ". "
              + e.getMessage());
    }
  }

  static void delete(DbManagerClient client, List<String> names) throws DbManagerException {
    for (String name : names) {
      client.delete(name, TIMEOUT);
    }
  }

  private <T> T with(String action, Call<T> call) {
    Matcher service = SERVICE.matcher(address.host());
    try {
      if (kube.isInside() || !service.matches()) {
        return call(address.host(), address.port(), call);
      }
      try (LocalPortForward forward =
          forward(
              kube.in(requireNonNullElse(service.group(2), kube.namespace())), service.group(1))) {
        try {
          return call(forward.getLocalAddress().getHostAddress(), forward.getLocalPort(), call);
        } catch (DbManagerException e) {
          Optional<Throwable> refusal = forward.getServerThrowables().stream().findFirst();
          throw new KatibException(String.valueOf(refusal.orElse(e).getMessage()), e);
        }
      }
    } catch (DbManagerException e) {
      throw new KatibException(
          "Cannot "
              + action
              + ": the DB manager at "
              + address
              + " gave "
              + e.getMessage()
              + ". Check that it runs, and that network policies allow it.",
          e);
    } catch (KatibException | KubernetesClientException | IOException e) {
      throw new KatibException(
          "Cannot "
              + action
              + ". From outside the cluster that takes a port-forward to the DB manager at "
              + address
              + ", which needs the rights to get services, get and list pods and create"
              + " pods/portforward in its namespace. Run in a pod, or ask for those rights. The"
              + " cause: "
              + (e instanceof KubeException refused ? refused.reason : e.getMessage()),
          e);
    }
  }

  private LocalPortForward forward(Kube home, String name) {
    Service service = home.get(Kind.SERVICE, name);
    Pod pod =
        service == null || service.selector().isEmpty()
            ? null
            : home.list(Kind.POD, service.selector()).stream()
                .filter(each -> each.is("Ready"))
                .findFirst()
                .orElse(null);
    if (service == null || pod == null) {
      throw new KatibException(
          "the Service "
              + name
              + " in "
              + home.namespace()
              + " does not exist or has no ready pod");
    }
    return home.pod(pod.name())
        .portForward(service.targetOf(address.port()), InetAddress.getLoopbackAddress(), 0);
  }

  private static <T> T call(String host, int port, Call<T> call) throws DbManagerException {
    try (DbManagerClient client = DbManagerClient.connect(host, port)) {
      return call.on(client);
    }
  }

  private interface Call<T> {
    T on(DbManagerClient client) throws DbManagerException;
  }
}
