package io.katib4j.tune.internal.cluster.katib;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.katib4j.KatibException;
import io.katib4j.internal.Address;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.DbManagerException;
import io.katib4j.tune.internal.cluster.delivery.PodOptions;
import io.katib4j.tune.internal.cluster.delivery.PodSize;
import io.katib4j.tune.internal.cluster.kube.Kind;
import io.katib4j.tune.internal.cluster.kube.Kube;
import io.katib4j.tune.internal.cluster.kube.Lease;
import io.katib4j.tune.internal.cluster.kube.Pod;
import io.katib4j.tune.internal.cluster.kube.Startup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Deletes rows from the DB manager, as a pod, for a client that cannot reach it. */
public final class RowSweeper {
  private static final Duration LIMIT = Duration.ofMinutes(1);

  private RowSweeper() {}

  /** The arguments are the DB manager's address, then trial names. */
  public static void main(String[] args) throws DbManagerException {
    Address address = Address.parse(args[0]);
    try (DbManagerClient client = DbManagerClient.connect(address.host(), address.port())) {
      DbManagerAccess.delete(client, List.of(args).subList(1, args.length));
    }
  }

  /** Runs it beside an experiment's trials. */
  static void run(Kube kube, ExperimentView experiment, Address address, List<String> names) {
    List<String> command = new ArrayList<>(experiment.toolCommand(RowSweeper.class, 64));
    command.add(1, "-XX:TieredStopAtLevel=1");
    command.add(address.toString());
    command.addAll(names);
    ObjectNode pod = experiment.ownPod().companion(command, PodSize.HELPER);
    try (Lease lease = Lease.take(kube, pod)) {
      pod.withObject("/metadata").put("generateName", "katib4j-sweeper-");
      String name = kube.create(Kind.POD, lease.own(Kind.POD.blank().setAll(pod))).name();
      try {
        Startup startup =
            new Startup(
                kube,
                "remove them from a pod",
                "The pod for Katib's database",
                LIMIT.plusSeconds(names.size()));
        Pod now = kube.get(Kind.POD, name);
        for (; now != null && now.isLive(); now = kube.get(Kind.POD, name)) {
          startup.pause(now);
        }
        if (now == null || !now.hasSucceeded()) {
          throw new KatibException(
              "A pod could not remove them: "
                  + kube.logTail(name, PodOptions.CONTAINER)
                      .lines()
                      .findFirst()
                      .orElse("it was deleted"));
        }
      } finally {
        kube.discard(Kind.POD, name);
      }
    }
  }
}
