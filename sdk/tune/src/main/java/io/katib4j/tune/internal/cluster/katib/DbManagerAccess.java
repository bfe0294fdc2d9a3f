package io.katib4j.tune.internal.cluster.katib;

import io.katib4j.KatibException;
import io.katib4j.internal.Address;
import io.katib4j.proto.DbManagerException;
import io.katib4j.proto.Observation;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.NetworkLabel;
import java.time.Duration;
import java.util.List;

/** One experiment's rows in Katib's database, from where the user sits. */
final class DbManagerAccess {
  static final Duration TIMEOUT = Duration.ofSeconds(30);
  private final Kube kube;
  private final Address address;
  private final DbLink link;
  private final RelayPod relay;

  DbManagerAccess(Kube kube, Address address, DbLink.Pool links, RelayPod relay) {
    this.kube = kube;
    this.address = address;
    this.link = links.to(kube, address);
    this.relay = relay;
  }

  /** Removes the relay pod, if there is one. */
  void freePod() {
    link.freePod();
  }

  List<Observation> read(String action, boolean mayStartPod, String trial, String metric) {
    return call(action, mayStartPod, client -> client.get(trial, metric, TIMEOUT));
  }

  void remove(String trial) {
    call(
        "clear the rows of " + trial,
        true,
        client -> {
          client.delete(trial, TIMEOUT);
          return trial;
        });
  }

  private <T> T call(String action, boolean mayStartPod, DbLink.Call<T> call) {
    try {
      return link.call(mayStartPod ? relay : null, call);
    } catch (DbManagerException e) {
      throw new KatibException(
          "Cannot "
              + action
              + ": the DB manager at "
              + address
              + " gave "
              + e.getMessage()
              + ". Check that it runs, and that network policies allow it."
              + (kube.isInside() ? NetworkLabel.hint(kube, String.valueOf(e.getMessage())) : ""),
          e);
    } catch (KatibException e) {
      throw new KatibException("Cannot " + action + ". " + e.getMessage(), e);
    }
  }
}
