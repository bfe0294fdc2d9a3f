package io.katib4j.benchmarks;

import static io.katib4j.benchmarks.Measure.digits;

import io.katib4j.internal.Address;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Trees;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.HostServer;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.PointLog;
import io.katib4j.internal.log.Points;
import io.katib4j.tune.internal.cluster.katib.HostSecret;
import io.katib4j.tune.internal.host.Leases;
import io.katib4j.tune.internal.host.PodDepot;
import io.katib4j.tune.internal.local.DiskArchive;
import io.katib4j.tune.internal.local.Scheduler;
import io.katib4j.tune.internal.porter.Depot;
import io.katib4j.tune.internal.porter.DepotWire;
import io.katib4j.tune.internal.porter.SecretLine;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/**
 * A pool's driver under simulated workers, over TLS, in a JVM with its pod's options. The argument
 * is a folder to work in.
 */
public final class DriverBenchmarks {
  private static final Goal GOAL = new Goal("loss", false, null, List.of(), Map.of());

  private DriverBenchmarks() {}

  public static void main(String[] args) throws Exception {
    Measure.row("Workers", "Trials", "The driver's peak memory", "Its time a trial");
    Measure.row("---", "---", "---", "---");
    for (int workers : List.of(20, 400)) {
      for (int trials : List.of(2_000, 20_000)) {
        measure(Files.createTempDirectory(Path.of(args[0]), "driver"), workers, trials);
      }
    }
  }

  private static void measure(Path folder, int workers, int trials) throws Exception {
    for (Map.Entry<String, byte[]> file : HostSecret.files("").entrySet()) {
      Files.write(folder.resolve(file.getKey()), file.getValue());
    }
    List<String> command =
        Measure.javaCommand(
            List.of("-Xmx192m", "-XX:+UseSerialGC", "-XX:ActiveProcessorCount=1"),
            Measure.tuneJars(Measure.classPath()),
            Served.class);
    command.addAll(1, SecretLine.JVM_OPTIONS);
    Stream.of(folder, workers, trials).map(String::valueOf).forEach(command::add);
    Process driver =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      Files.writeString(
          folder.resolve(SecretLine.ADDRESS),
          Address.LOOPBACK + ":" + driver.inputReader().readLine());
      SecretLine line = new SecretLine(folder);
      List<Callable<Integer>> connected = new ArrayList<>();
      for (int number = 0; number < workers; number++) {
        connected.add(worker(line, "w" + number));
      }
      long start = System.nanoTime();
      int done = 0;
      for (Future<Integer> each : threads.invokeAll(connected)) {
        done += each.get();
      }
      double millis = (double) (System.nanoTime() - start) / 1e6;
      String peak =
          Files.readString(Path.of("/proc/" + driver.pid() + "/status"))
              .replaceAll("(?s).*VmHWM:\\s*(\\d+).*", "$1");
      Measure.row(
          digits(workers),
          digits(done),
          digits(Double.parseDouble(peak) / 1024) + " MiB",
          digits(millis / done) + " ms");
    } finally {
      threads.shutdownNow();
      driver.destroyForcibly().waitFor();
      Trees.delete(folder);
    }
  }

  /** Connects as a pod does. The result ends each task at once, and gives their number. */
  private static Callable<Integer> worker(SecretLine line, String name) throws IOException {
    Wire channel = new Wire(() -> line.dial(SecretLine.Use.CHANNEL, 60_000), "key");
    DepotWire log = new DepotWire(() -> line.dial(SecretLine.Use.FILES, 60_000));
    DepotWire files = new DepotWire(() -> line.dial(SecretLine.Use.FILES, 60_000));
    Depot.Pass nobody = new Depot.Pass("", 0, name, "");
    channel.meet(name, "");
    log.tell(nobody, 0, new byte[0], new Depot.Ending(0, ""));
    files.fetch(nobody, Depot.Shelf.BUNDLE, "", Path.of("none"));
    return () -> {
      int done = 0;
      for (Depot.Turn turn = files.next(name); !turn.over(); turn = files.next(name)) {
        Depot.Task task = turn.task();
        if (task != null) {
          String id = Integer.toString(task.attempt());
          Journal journal = new Journal("loss", null);
          journal.add("loss", 1, 1, Points.LONG, done++);
          GOAL.scoring().conclude(journal, false, 0);
          channel.send(
              new Host.Parcel(task.trial(), id, 0, 0, journal.log().read(0, PointLog.BLOCK), 0, 0));
          Depot.Pass pass = new Depot.Pass(task.trial(), 0, name, id);
          for (boolean settled = false; !settled; ) {
            settled = log.tell(pass, 0, new byte[80], new Depot.Ending(0, "")).settled();
          }
        }
      }
      return done;
    };
  }

  /** The driver. It prints its port. */
  public static final class Served {
    private Served() {}

    public static void main(String[] args) throws IOException, InterruptedException {
      Study study =
          new Study(
              "e",
              Stream.of("a", "b", "c", "d")
                  .map(x -> new Dimension(x, Dimension.Kind.DOUBLE, 0, 1, null, false, List.of()))
                  .toList(),
              Map.of(),
              GOAL,
              new AlgorithmSpec("random", Map.of(AlgorithmSpec.SEED, "1")),
              new Budget(Integer.parseInt(args[2]), Integer.parseInt(args[1]), null),
              new Limits(0, null),
              null,
              List.of(),
              new Resources(null, null, Map.of(), List.of()));
      Path folder = Path.of(args[0]);
      DiskArchive archive = DiskArchive.onClaim(folder.resolve("store"), study);
      Leases leases = new Leases(study, archive, Clock.SYSTEM, Duration.ofSeconds(2));
      PodDepot depot = new PodDepot(leases, folder, () -> {});
      SecretLine line = new SecretLine(folder);
      Scheduler scheduler = Scheduler.inPod(study, archive, leases, Clock.SYSTEM);
      try (HostServer server =
          new HostServer(
              new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0),
              socket -> line.serve(socket, "key", leases.host(), depot))) {
        System.out.println(server.port());
        scheduler.awaitEnd(Duration.ofHours(1));
        leases.dismiss();
        Thread.sleep(Long.MAX_VALUE);
      }
    }
  }
}
