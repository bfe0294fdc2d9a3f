package io.katib4j.tune.internal.cluster.katib;

import io.katib4j.KatibException;
import io.katib4j.internal.Address;
import io.katib4j.internal.Log;
import io.katib4j.proto.DbManagerClient;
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

  List<Observation> read(String trial, String storedAs, String metric) {
    return with(
        "read the history of " + trial, true, client -> client.get(storedAs, metric, TIMEOUT));
  }

  /** Removes the rows of these trial names, through a pod if need be, or says that they stay. */
  void remove(ExperimentView experiment, List<String> names) {
    if (names.isEmpty()) {
      return;
    }
    try {
      try {
        // The sweeper needs fewer rights than a relay, but runs from a bundle that has it.
        with(
            "remove them",
            experiment.format() < 2,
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

  /** Removes the relay pod, if there is one. */
  void freePod() {
    link.freePod();
  }

  <T> T with(String action, boolean mayStartPod, DbLink.Call<T> call) {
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
