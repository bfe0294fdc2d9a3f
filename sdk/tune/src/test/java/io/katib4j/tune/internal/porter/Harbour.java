package io.katib4j.tune.internal.porter;

import io.katib4j.internal.Address;
import io.katib4j.internal.channel.HostServer;
import io.katib4j.internal.trial.CheckpointPaths;
import io.katib4j.tune.internal.Entry;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.bundle.Digests;
import io.katib4j.tune.internal.cluster.katib.HostSecret;
import io.katib4j.tune.internal.engine.EarlyStopper;
import io.katib4j.tune.internal.engine.Ending;
import io.katib4j.tune.internal.engine.Studies;
import io.katib4j.tune.internal.host.PodFileService;
import io.katib4j.tune.internal.host.PodHost;
import io.katib4j.tune.internal.local.DiskArchive;
import io.katib4j.tune.internal.spec.Study;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** A real host on loopback, which a test can kill at any byte. */
final class Harbour implements AutoCloseable {
  private static final Study STUDY = Studies.study("random", Studies.range("x", 0, 1));

  final Path claim;
  final Path bundle;
  final Path trialsSecret;
  final ByteArrayOutputStream received = new ByteArrayOutputStream();

  /** How many more bytes it reads before it dies. */
  final AtomicLong lives = new AtomicLong(Long.MAX_VALUE);

  volatile PodHost host;
  private final Path root;
  private final int workers;
  private final HostServer server;
  private volatile PodFileService fileService;

  Harbour(Path root, int workers) throws IOException {
    this.root = root;
    this.workers = workers;
    claim = root.resolve("claim/outputs");
    DiskArchive.onClaim(claim, STUDY);
    bundle = Files.createDirectories(root.resolve("claim/bundle"));
    trialsSecret = Files.createDirectories(root.resolve("trials"));
    Path own = Files.createDirectories(root.resolve("hosts"));
    TlsConnections line = new TlsConnections(own);
    restart();
    server =
        new HostServer(
            new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0),
            socket -> line.serve(socket, "key", host, new Mortal(fileService)));
    for (Map.Entry<String, byte[]> file :
        HostSecret.files(Address.LOOPBACK + ":" + server.port()).entrySet()) {
      Files.write(own.resolve(file.getKey()), file.getValue());
      if (!file.getKey().equals(TlsConnections.KEY)) {
        Files.write(trialsSecret.resolve(file.getKey()), file.getValue());
      }
    }
  }

  /** Has a new host serve the connections that are made from now on. */
  void restart() throws IOException {
    host =
        new PodHost(
            Studies.with(STUDY, 1, workers),
            new EarlyStopper(STUDY),
            claim,
            name -> name.equals("t") ? 1 : 2,
            true);
    fileService = new PodFileService(host, bundle, () -> {});
    lives.set(Long.MAX_VALUE);
  }

  FileServiceWire wire() {
    TlsConnections line = new TlsConnections(trialsSecret);
    return new FileServiceWire(() -> line.dial(TlsConnections.Use.FILES, 9_000));
  }

  /** Starts an attempt, and returns a worker of it. */
  Worker worker(String attempt, int rank, int failures) throws IOException {
    host.begin("t", attempt, failures);
    Path work = Files.createTempDirectory(root, "pod");
    FileServiceWire wire = wire();
    FileService.Pass pass = new FileService.Pass("t", rank, attempt + rank, attempt);
    Path output = work.resolve("output");
    Uploads uploads = new Uploads(wire, output);
    uploads.startFrom(rank, new Downloads(wire, work, work.resolve("none")).state(pass, output));
    return new Worker(pass, output, uploads, wire);
  }

  /** Puts a bundle on the claim, and returns its id. */
  String ship(Map<String, String> files) throws IOException {
    List<Entry> entries = new ArrayList<>();
    for (Map.Entry<String, String> each : files.entrySet()) {
      Path file = Files.writeString(bundle.resolve(each.getKey()), each.getValue());
      entries.add(Entry.file(each.getKey(), Files.size(file), Digests.of(file)));
    }
    Path listing = Files.write(bundle.resolve(Bundle.LISTING), Entry.write(entries));
    restart();
    return Digests.of(listing).substring(0, 32);
  }

  @Override
  public void close() {
    server.close();
  }

  record Worker(FileService.Pass pass, Path output, Uploads uploads, FileServiceWire wire) {
    Path write(String name, String text) throws IOException {
      Files.createDirectories(output.resolve(name).getParent());
      return Files.writeString(output.resolve(name), text);
    }

    /** Leaves a checkpoint as a trial's JVM does. */
    void checkpoint(int number, Map<String, String> files) throws IOException {
      Path state = CheckpointPaths.checkpoints(output).resolve(Integer.toString(number));
      Files.createDirectories(state.resolve(CheckpointPaths.FILES));
      for (Map.Entry<String, String> each : files.entrySet()) {
        Files.writeString(
            state.resolve(CheckpointPaths.FILES).resolve(each.getKey()), each.getValue());
      }
      Files.writeString(
          state.resolve(CheckpointPaths.POINTS), "points" + number + ", and later ones");
      Files.writeString(state.resolve(CheckpointPaths.LENGTH), "7");
    }
  }

  /** Dies in the middle of a file, or before an answer gets out. */
  private final class Mortal implements FileService {
    private final FileService real;

    Mortal(FileService real) {
      this.real = real;
    }

    @Override
    public Path find(Pass pass, Shelf shelf, String digest) throws IOException {
      return real.find(pass, shelf, digest);
    }

    @Override
    public List<String> offer(Pass pass, boolean last, InputStream listing, long size)
        throws IOException {
      return answered(real.offer(pass, last, cut(listing, size), size));
    }

    @Override
    public void put(Pass pass, String digest, InputStream bytes, long size) throws IOException {
      real.put(pass, digest, cut(bytes, size), size);
      answered(digest);
    }

    @Override
    public Turn next(String worker) throws IOException {
      return real.next(worker);
    }

    @Override
    public Heard tell(Pass pass, long offset, byte[] bytes, Ending ending) throws IOException {
      return real.tell(pass, offset, bytes, ending);
    }

    private InputStream cut(InputStream in, long size) throws IOException {
      byte[] bytes = in.readNBytes((int) Math.max(0, Math.min(size, lives.getAndAdd(-size))));
      received.write(bytes);
      return new ByteArrayInputStream(bytes);
    }

    private <T> T answered(T answer) throws IOException {
      if (lives.addAndGet(-300) < 0) {
        throw new IOException("killed");
      }
      return answer;
    }
  }
}
