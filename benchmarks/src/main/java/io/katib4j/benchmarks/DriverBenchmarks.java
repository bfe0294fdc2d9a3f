package io.katib4j.benchmarks;

import static io.katib4j.benchmarks.Measure.digits;

import io.katib4j.internal.Clock;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.HostServer;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.PointLog;
import io.katib4j.internal.log.Points;
import io.katib4j.tune.internal.host.DriverMain;
import io.katib4j.tune.internal.host.Leases;
import io.katib4j.tune.internal.local.DiskArchive;
import io.katib4j.tune.internal.local.Scheduler;
import io.katib4j.tune.internal.porter.FileService;
import io.katib4j.tune.internal.porter.FileServiceWire;
import io.katib4j.tune.internal.porter.TlsConnections;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;

/**
 * A pool's driver under simulated workers, over TLS, in a JVM with its pod's options. The argument
 * is a folder to work in.
 */
public final class DriverBenchmarks {
  private DriverBenchmarks() {}

  public static void main(String[] args) throws Exception {
    Measure.row("Workers", "Trials", "The driver's peak memory", "Time a trial", "Its CPU time");
    Measure.row("---", "---", "---", "---", "---");
    for (int workers : List.of(20, 400)) {
      for (int trials : List.of(2_000, 20_000)) {
        if (Measure.isWanted(workers + " " + trials)) {
          measure(Path.of(args[0]), workers, trials);
        }
      }
    }
  }

  private static void measure(Path folder, int workers, int trials) throws Exception {
    try (ServedPod driver =
        new ServedPod(folder, DriverMain.HEAP_OPTIONS, Served.class, workers, trials)) {
      List<Callable<Integer>> connected = new ArrayList<>();
      for (int number = 0; number < workers; number++) {
        connected.add(worker(driver.line, "w-" + number + "-a"));
      }
      long start = System.nanoTime();
      Duration before = driver.cpu();
      int done = 0;
      for (Future<Integer> each : driver.threads.invokeAll(connected)) {
        done += each.get();
      }
      double millis = (double) (System.nanoTime() - start) / 1e6;
      Measure.row(
          digits(workers),
          digits(done),
          driver.peakMemory(),
          digits(millis / done) + " ms",
          digits((double) driver.cpu().minus(before).toMillis() / done) + " ms");
    }
  }

  /** Connects as a pod does. The result ends each task at once, and gives their number. */
  private static Callable<Integer> worker(TlsConnections line, String name) throws IOException {
    Wire channel = new Wire(() -> line.dial(TlsConnections.Use.CHANNEL, 60_000), ServedPod.KEY);
    FileServiceWire log = new FileServiceWire(() -> line.dial(TlsConnections.Use.FILES, 60_000));
    FileServiceWire files = new FileServiceWire(() -> line.dial(TlsConnections.Use.FILES, 60_000));
    FileService.Pass nobody = new FileService.Pass("", 0, name, "");
    channel.meet(name, "");
    log.tell(nobody, 0, new byte[0], new FileService.Ending(0, ""));
    files.fetch(nobody, FileService.Shelf.BUNDLE, "", Path.of("none"));
    return () -> {
      int done = 0;
      for (FileService.Turn turn = files.next(name); !turn.over(); turn = files.next(name)) {
        FileService.Task task = turn.task();
        if (task != null) {
          String id = Integer.toString(task.attempt());
          Journal journal = new Journal("loss", null);
          journal.add("loss", 1, 1, Points.LONG, done++);
          ServedPod.GOAL.scoring().conclude(journal, false, 0, false, null);
          channel.send(
              new Host.Parcel(task.trial(), id, 0, 0, journal.log().read(0, PointLog.BLOCK), 0, 0));
          FileService.Pass pass = new FileService.Pass(task.trial(), 0, name, id);
          for (boolean settled = false; !settled; ) {
            settled = log.tell(pass, 0, new byte[80], new FileService.Ending(0, "")).settled();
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
      Budget budget = new Budget(Integer.parseInt(args[2]), Integer.parseInt(args[1]), null);
      Study study = ServedPod.study(List.of("a", "b", "c", "d"), budget, null);
      Path folder = Path.of(args[0]);
      DiskArchive archive = DiskArchive.onClaim(folder.resolve("store"), study);
      Leases leases = new Leases(study, archive, Clock.SYSTEM, Duration.ofSeconds(2));
      Scheduler scheduler = Scheduler.inPod(study, archive, leases, Clock.SYSTEM);
      try (HostServer unused = ServedPod.serve(folder, leases.host(), leases)) {
        scheduler.awaitEnd(Duration.ofHours(1));
        leases.dismiss();
        Thread.sleep(Long.MAX_VALUE);
      }
    }
  }
}
