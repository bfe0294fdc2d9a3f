package io.katib4j.tune.internal.host;

import io.katib4j.internal.Clock;
import io.katib4j.internal.channel.HostServer;
import io.katib4j.tune.internal.local.Archive;
import io.katib4j.tune.internal.local.DiskArchive;
import io.katib4j.tune.internal.local.Scheduler;
import io.katib4j.tune.internal.porter.TlsConnections;
import io.katib4j.tune.internal.run.Snapshot;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredSpec;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * The main class of a pool's driver. Its arguments are the file of the spec, the folder of the
 * store, that of the bundle, and the experiment's key. It may be killed at any moment.
 */
public final class DriverMain {
  public static final int PORT = 6790;

  /** A small young generation leaves the pod room for each worker's three threads. */
  public static final List<String> HEAP_OPTIONS = List.of("-Xmx192m", "-Xmn8m", "-XX:+UseSerialGC");

  private static final Duration PATIENCE = Duration.ofSeconds(2);

  /** So that workers hear of the end, and a waiting client needs no other pod to read it. */
  private static final Duration LINGER = Duration.ofSeconds(5);

  private DriverMain() {}

  public static void main(String[] args) throws InterruptedException {
    int status = 1;
    try {
      status = drive(args) ? 0 : 1;
    } catch (IOException e) {
      // A client shows the end of this log, where a stack trace would hide the cause.
      System.out.println(
          "Cannot drive the pool: " + (e instanceof Archive.Broken ? e.getMessage() : e));
    }
    System.exit(status);
  }

  /** Returns whether the search has ended. */
  private static boolean drive(String[] args) throws IOException, InterruptedException {
    Study study = StoredSpec.fromJson(Files.readString(Path.of(args[0])));
    DiskArchive archive = DiskArchive.onClaim(Path.of(args[1]), study);
    Leases leases = new Leases(study, archive, Clock.SYSTEM, PATIENCE);
    PodFileService fileService = new PodFileService(leases, Path.of(args[2]), () -> {});
    TlsConnections line = new TlsConnections(Path.of(TlsConnections.FOLDER));
    Scheduler scheduler = Scheduler.inPod(study, archive, leases, Clock.SYSTEM);
    try (HostServer server =
        new HostServer(
            new InetSocketAddress(PORT),
            socket -> line.serve(socket, args[3], leases.host(), fileService))) {
      System.out.println("Serving " + study.name() + " on port " + server.port() + ".");
      while (!scheduler.hasEnded()) {
        scheduler.awaitEnd(Duration.ofHours(1));
      }
      Snapshot end = scheduler.snapshot();
      System.out.println(end.message());
      if (end.obstacle() == null) {
        leases.dismiss();
        Clock.SYSTEM.sleep(LINGER);
      }
      return end.obstacle() == null;
    }
  }
}
