package io.katib4j.benchmarks;

import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.HostServer;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.log.Journal;
import io.katib4j.internal.log.PointLog;
import io.katib4j.internal.log.Points;
import io.katib4j.tune.internal.Entry;
import io.katib4j.tune.internal.bundle.Digests;
import io.katib4j.tune.internal.engine.EarlyStopper;
import io.katib4j.tune.internal.host.PodHost;
import io.katib4j.tune.internal.local.DiskArchive;
import io.katib4j.tune.internal.porter.FileService;
import io.katib4j.tune.internal.porter.FileServiceWire;
import io.katib4j.tune.internal.porter.TlsConnections;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Stopping;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;

/**
 * An experiment's host under simulated trials, in a JVM with its pod's options. The argument is a
 * folder to work in.
 */
public final class HostBenchmarks {
  private static final int STEPS = 40;

  private HostBenchmarks() {}

  public static void main(String[] args) throws Exception {
    Measure.row("Load", "The host's peak memory", "A decision: median", "Slowest 1%", "Upload");
    Measure.row("---", "---", "---", "---", "---");
    for (int[] load : new int[][] {{20, 0}, {200, 0}, {20, 200}, {20, 2_000}}) {
      measure(Path.of(args[0]), load[0], load[1]);
    }
  }

  private static void measure(Path folder, int trials, int megabytes) throws Exception {
    try (ServedPod host =
        new ServedPod(folder, List.of("-Xmx192m", "-XX:+UseSerialGC"), Served.class)) {
      Callable<Double> upload =
          megabytes == 0
              ? () -> 0.0
              : checkpoint(host.line, host.folder.resolve("model"), megabytes * 1_000_000L);
      List<Callable<List<Double>>> connected = new ArrayList<>();
      for (int number = 0; number < trials; number++) {
        connected.add(trial(host.line, number));
      }
      Future<Double> uploaded = host.threads.submit(upload);
      List<Double> millis = new ArrayList<>();
      for (Future<List<Double>> each : host.threads.invokeAll(connected)) {
        millis.addAll(each.get());
      }
      double seconds = uploaded.get();
      Collections.sort(millis);
      Measure.row(
          trials
              + " trials"
              + (megabytes == 0
                  ? ""
                  : ", and a checkpoint of " + Measure.digits(megabytes) + " MB"),
          host.peakMemory(),
          Measure.digits(Measure.median(millis)) + " ms",
          Measure.digits(millis.get(millis.size() * 99 / 100)) + " ms",
          megabytes == 0 ? "" : Measure.digits(megabytes / seconds) + " MB/s");
    }
  }

  /**
   * Connects as a pod does. The result asks at every step, twice a second, and gives each answer's
   * milliseconds.
   */
  private static Callable<List<Double>> trial(TlsConnections line, int number) throws IOException {
    FileService.Pass pass = new FileService.Pass("t" + number, 0, "p", "a");
    Wire channel =
        new Wire(() -> line.dial(TlsConnections.Use.CHANNEL, Wire.ANSWER_MILLIS), ServedPod.KEY);
    FileServiceWire log =
        new FileServiceWire(() -> line.dial(TlsConnections.Use.FILES, Wire.ANSWER_MILLIS));
    FileServiceWire files =
        new FileServiceWire(() -> line.dial(TlsConnections.Use.FILES, Wire.ANSWER_MILLIS));
    channel.begin(pass.trial(), "a", 0);
    log.tell(pass, 0, new byte[0], null);
    files.offer(pass, false, new byte[0]);
    return () -> {
      Journal journal = new Journal("loss", null);
      Random random = new Random(number);
      List<Double> millis = new ArrayList<>();
      long held = 0;
      for (int step = 1; step <= STEPS; step++) {
        Thread.sleep(random.nextInt(1_000));
        journal.add(
            "loss", step, step, Points.DOUBLE, Double.doubleToRawLongBits(random.nextDouble()));
        Host.Parcel parcel =
            new Host.Parcel(
                pass.trial(),
                "a",
                0,
                held,
                journal.log().read(held, PointLog.BLOCK),
                step - 1,
                step);
        long start = System.nanoTime();
        held = channel.send(parcel).held;
        millis.add((double) (System.nanoTime() - start) / 1e6);
        log.tell(pass, 80L * (step - 1), new byte[80], null);
      }
      return millis;
    };
  }

  /** Makes a file. The result sends it, and gives the seconds. */
  private static Callable<Double> checkpoint(TlsConnections line, Path file, long size)
      throws IOException {
    try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
      out.setLength(size);
    }
    Entry entry = Entry.file("files/model", size, Digests.of(file));
    FileService.Pass pass = new FileService.Pass("t0", 0, "p", "a");
    FileServiceWire wire = new FileServiceWire(() -> line.dial(TlsConnections.Use.FILES, 120_000));
    return () ->
        Measure.seconds(
            () -> {
              wire.offer(pass, false, Entry.write(List.of(entry)));
              wire.put(pass, entry, file);
              return wire.offer(pass, false, Entry.write(List.of(entry)));
            });
  }

  /** The host. It prints its port. */
  public static final class Served {
    private Served() {}

    public static void main(String[] args) throws IOException, InterruptedException {
      Study study =
          ServedPod.study(
              List.of("x"), new Budget(1_000, 200, null), new Stopping(Stopping.Rule.MEDIAN, 1, 3));
      Path folder = Path.of(args[0]);
      DiskArchive.onClaim(folder.resolve("outputs"), study);
      PodHost host =
          new PodHost(
              study,
              new EarlyStopper(study),
              folder.resolve("outputs"),
              trial -> 1 + Integer.parseInt(trial.substring(1)),
              true);
      try (HostServer unused = ServedPod.serve(folder, host, host)) {
        Thread.sleep(Long.MAX_VALUE);
      }
    }
  }
}
