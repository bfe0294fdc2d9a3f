package io.katib4j.tune.internal.cluster.katib;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.LocalPortForward;
import io.katib4j.KatibException;
import io.katib4j.internal.Address;
import io.katib4j.internal.Log;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.DbManagerException;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.KubeException;
import io.katib4j.tune.internal.cluster.kube.NetworkLabel;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.cluster.kube.Service;
import io.katib4j.tune.internal.cluster.kube.Tunnel;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One connection to the DB manager, and all that it holds open. It is direct in a pod. From outside
 * it is a port-forward, or a relay pod for the many who may not. Any thread can close it at any
 * time.
 */
final class DbRoute implements AutoCloseable {
  private static final Duration PROBE = Duration.ofSeconds(15);
  private static final Pattern SERVICE =
      Pattern.compile("(?!localhost$)([a-z][-a-z0-9]*)(?:\\.([-a-z0-9]+)(?:\\.svc(?:\\..*)?)?)?");
  private final Kube kube;
  private final Address address;
  private final Deque<AutoCloseable> held = new ConcurrentLinkedDeque<>();
  private volatile boolean closed;
  private volatile boolean relayed;

  DbRoute(Kube kube, Address address) {
    this.kube = kube;
    this.address = address;
  }

  /** Warns if Kubeflow's NetworkPolicy would keep the trials from the DB manager. */
  static void checkNetwork(Kube kube, Address address) {
    Optional.ofNullable(home(kube, address))
        .map(home -> NetworkLabel.warning(kube, home))
        .ifPresent(Log::warn);
  }

  /** Returns the namespace of the Service that an address names, or null if it names none. */
  static @Nullable String home(Kube kube, Address address) {
    Matcher service = SERVICE.matcher(address.host());
    return service.matches() ? requireNonNullElse(service.group(2), kube.namespace()) : null;
  }

  /**
   * Connects, or throws with the reason.
   *
   * @param relay the pod to start if need be, or null to start none
   */
  DbManagerClient open(@Nullable RelayPod relay) {
    String home = home(kube, address);
    if (kube.isInside() || home == null) {
      return hold(DbManagerClient.connect(address.host(), address.port()));
    }
    String refusal;
    try {
      LocalPortForward forward = hold(forward(kube.in(home), address.host().split("\\.", -1)[0]));
      return probed(
          forward.getLocalAddress().getHostAddress(),
          forward.getLocalPort(),
          e ->
              String.valueOf(
                  forward.getServerThrowables().stream().findFirst().orElse(e).getMessage()));
    } catch (KatibException | KubernetesClientException e) {
      release();
      refusal =
          "A port-forward to the DB manager at "
              + address
              + " failed: "
              + (e instanceof KubeException refused ? refused.reason : e.getMessage())
              + ".";
      if (relay == null || closed) {
        throw new KatibException(refusal, e);
      }
    }
    try {
      relayed = true;
      Tunnel tunnel =
          hold(
              new Tunnel(
                  kube,
                  relay.start(this),
                  RelayPod.command(address.host(), Integer.toString(address.port()))));
      return probed(
          tunnel.host(),
          tunnel.port(),
          e -> {
            String why =
                tunnel.problem().isEmpty() ? String.valueOf(e.getMessage()) : tunnel.problem();
            return "It cannot reach " + address + ": " + why + "." + NetworkLabel.hint(kube, why);
          });
    } catch (KatibException | IOException e) {
      throw new KatibException(
          "From outside the cluster that takes a relay pod in the namespace "
              + kube.namespace()
              + ", or a port-forward. The pod failed. "
              + e.getMessage()
              + " "
              + refusal,
          e);
    }
  }

  boolean isRelayed() {
    return relayed;
  }

  boolean isClosed() {
    return closed;
  }

  /** Has {@code part} closed along with this route, and returns it. */
  <T extends AutoCloseable> T hold(T part) {
    onClose(part);
    return part;
  }

  void onClose(AutoCloseable action) {
    held.push(action);
    if (closed) {
      release();
      throw new KatibException("The connection was closed.");
    }
  }

  @Override
  public void close() {
    closed = true;
    release();
  }

  /** One at a time, so that nobody returns while another is still removing the pod. */
  private synchronized void release() {
    for (AutoCloseable part = held.poll(); part != null; part = held.poll()) {
      try {
        part.close();
      } catch (Exception e) {
        Log.info("Cannot close a part of the connection to the DB manager: " + e);
      }
    }
  }

  private DbManagerClient probed(String host, int port, Function<DbManagerException, String> why) {
    DbManagerClient client = hold(DbManagerClient.connect(host, port));
    try {
      client.checkHealth(PROBE);
    } catch (DbManagerException e) {
      if (!e.answered()) {
        throw new KatibException(why.apply(e), e);
      }
    }
    return client;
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
}
