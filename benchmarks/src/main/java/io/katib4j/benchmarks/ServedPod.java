package io.katib4j.benchmarks;

import io.katib4j.internal.Address;
import io.katib4j.internal.Trees;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.HostServer;
import io.katib4j.tune.internal.cluster.katib.HostSecret;
import io.katib4j.tune.internal.host.AttemptPods;
import io.katib4j.tune.internal.host.PodFileService;
import io.katib4j.tune.internal.porter.TlsConnections;
import io.katib4j.tune.internal.spec.AlgorithmSpec;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Goal;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Stopping;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A host or a driver in a JVM with its pod's options, which is called over TLS on loopback. */
final class ServedPod implements AutoCloseable {
  static final String KEY = "key";
  static final Goal GOAL = new Goal("loss", false, null, List.of(), Map.of());

  final Path folder;
  final TlsConnections line;

  /** For its callers. */
  final ExecutorService threads = Executors.newCachedThreadPool();

  private final Process process;

  /** Starts a class that calls {@link #serve}. That gets a new folder, and then these arguments. */
  ServedPod(Path parent, List<String> heap, Class<?> main, Object... arguments) throws IOException {
    folder = Files.createTempDirectory(parent, "pod");
    for (Map.Entry<String, byte[]> file : HostSecret.files("").entrySet()) {
      Files.write(folder.resolve(file.getKey()), file.getValue());
    }
    List<String> command =
        Measure.javaCommand(
            List.of("-XX:MaxRAM=384m", "-XX:ActiveProcessorCount=1"),
            Measure.tuneJars(Measure.classPath()),
            main);
    command.addAll(1, heap);
    command.addAll(1, TlsConnections.JVM_OPTIONS);
    command.add(folder.toString());
    Stream.of(arguments).map(String::valueOf).forEach(command::add);
    process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    Files.writeString(
        folder.resolve(TlsConnections.ADDRESS),
        Address.LOOPBACK + ":" + process.inputReader().readLine());
    line = new TlsConnections(folder);
  }

  /** Returns a random search of these parameters. */
  static Study study(List<String> names, Budget budget, @Nullable Stopping stopping) {
    return new Study(
        "e",
        names.stream()
            .map(x -> new Dimension(x, Dimension.Kind.DOUBLE, 0, 1, null, false, List.of()))
            .toList(),
        Map.of(),
        GOAL,
        new AlgorithmSpec("random", Map.of(AlgorithmSpec.SEED, "1")),
        budget,
        new Limits(0, null),
        stopping,
        List.of(),
        new Resources(null, null, Map.of(), List.of()));
  }

  /** Starts to serve in the pod's JVM, and prints the port. */
  static HostServer serve(Path folder, Host host, AttemptPods attendance) throws IOException {
    PodFileService depot = new PodFileService(attendance, folder, () -> {});
    TlsConnections line = new TlsConnections(folder);
    HostServer server =
        new HostServer(
            new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0),
            socket -> line.serve(socket, KEY, host, depot));
    System.out.println(server.port());
    return server;
  }

  String peakMemory() throws IOException {
    String kibibytes =
        Files.readString(Path.of("/proc/" + process.pid() + "/status"))
            .replaceAll("(?s).*VmHWM:\\s*(\\d+).*", "$1");
    return Measure.digits(Double.parseDouble(kibibytes) / 1024) + " MiB";
  }

  Duration cpu() {
    return process.info().totalCpuDuration().orElseThrow();
  }

  @Override
  public void close() throws IOException {
    threads.shutdownNow();
    process.destroyForcibly().onExit().join();
    Trees.delete(folder);
  }
}
