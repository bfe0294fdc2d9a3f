package io.katib4j.tune.internal.porter;

import static java.util.stream.Collectors.joining;

import io.katib4j.Objective;
import io.katib4j.internal.Address;
import io.katib4j.internal.Clock;
import io.katib4j.internal.channel.HostServer;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.trial.Decoder;
import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.internal.trial.RepeatSeed;
import io.katib4j.internal.trial.SealedObjective;
import io.katib4j.internal.trial.ShippedObjective;
import io.katib4j.internal.trial.ShippedStatics;
import io.katib4j.internal.trial.TrialMain;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.Entry;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.bundle.Digests;
import io.katib4j.tune.internal.bundle.TrialJvm;
import io.katib4j.tune.internal.cluster.delivery.PorterPod;
import io.katib4j.tune.internal.cluster.katib.HostSecret;
import io.katib4j.tune.internal.engine.Studies;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.host.Leases;
import io.katib4j.tune.internal.host.PodFileService;
import io.katib4j.tune.internal.local.DiskArchive;
import io.katib4j.tune.internal.local.Scheduler;
import io.katib4j.tune.internal.spec.Budget;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;

/** A pool on loopback, which runs one trial for each value of "act", in order. */
final class SmallPool implements AutoCloseable {
  final Study study;
  final DiskArchive archive;

  /** The bundle's files that were fetched: "jar", "data", and nothing for the listing. */
  final List<String> fetched = new CopyOnWriteArrayList<>();

  /** How many more calls the driver drops. */
  final AtomicInteger dropCalls = new AtomicInteger();

  volatile boolean full;
  private volatile long skippedNanos;
  private final Path root;
  private final Map<String, String> names = new HashMap<>(Map.of("", ""));
  private final List<Process> workers = new ArrayList<>();
  private final CountDownLatch checkpointed = new CountDownLatch(1);
  private final Leases leases;
  private final Scheduler driver;
  private final HostServer server;
  private final String bundleId;

  SmallPool(Path root, Objective objective, int ranks, Long timeoutMillis, String... acts)
      throws IOException {
    this.root = root;
    Study plain = Studies.study("random", Studies.choice("act", acts));
    study =
        new Study(
            "s",
            plain.dimensions(),
            Map.of(),
            plain.goal(),
            plain.algorithm(),
            new Budget(acts.length, 1, acts.length),
            new Limits(0, timeoutMillis),
            null,
            Stream.of(acts).map(act -> Map.of("act", act)).toList(),
            new Resources(null, null, Map.of(), List.of(), ranks, false));
    Path bundle = root.resolve("bundle");
    bundleId = ship(bundle, objective);
    archive = DiskArchive.onClaim(root.resolve("store"), study);
    leases = new Leases(study, archive, new Skipping(), Duration.ofSeconds(2));
    PodFileService real = new PodFileService(leases, bundle, () -> {});
    FileService fileService =
        (FileService)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {FileService.class},
                (proxy, method, arguments) -> call(real, method, arguments));
    driver = Scheduler.inPod(study, archive, leases, Clock.SYSTEM);
    Path secret = Files.createDirectory(root.resolve("secret"));
    TlsConnections line = new TlsConnections(secret);
    server =
        new HostServer(
            new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0),
            socket -> line.serve(socket, "key", leases.host(), fileService));
    for (var file : HostSecret.files(Address.LOOPBACK + ":" + server.port()).entrySet()) {
      Files.write(secret.resolve(file.getKey()), file.getValue());
    }
  }

  Path scratch(String pod) throws IOException {
    return Files.createDirectories(root.resolve(pod).resolve("tmp"));
  }

  /** Starts a pod's container, or starts it again. */
  Process worker(String pod, Map<String, String> variables) throws IOException {
    Path work = Files.createDirectories(root.resolve(pod).resolve("work"));
    ProcessBuilder builder =
        new ProcessBuilder(
                TrialJvm.localJava(),
                "-XX:TieredStopAtLevel=1",
                "-Dkatib4j.secret=" + root.resolve("secret"),
                "-cp",
                root.resolve("secret").resolve(PorterPod.PORTER_JAR).toString(),
                Porter.class.getName(),
                TrialJvm.localJava(),
                "-XX:TieredStopAtLevel=1",
                "-jar",
                work.resolve("bundle").resolve(TrialPlan.LAUNCHER).toString())
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    Map<String, String> env = builder.environment();
    env.put(Porter.WORKER_VARIABLE, pod);
    env.put(Porter.BUNDLE_VARIABLE, bundleId);
    env.put(Porter.SCRATCH_VARIABLE, scratch(pod).toString());
    env.put(TrialPlan.KEY_VARIABLE, "key");
    env.put(TrialPlan.OUTPUT_VARIABLE, work.resolve("output").toString());
    env.put(TrialPlan.OUTCOME_VARIABLE, root.resolve(pod).resolve("last-words").toString());
    env.put(RepeatSeed.SEED_VARIABLE, "1");
    env.put(SealedObjective.VARIABLE, root.resolve("seal").toString());
    env.putAll(variables);
    workers.add(builder.start());
    return workers.get(workers.size() - 1);
  }

  void awaitCheckpoint() throws InterruptedException {
    checkpointed.await();
  }

  /** Has the driver give up the workers that hold a task. */
  void lapse() {
    skippedNanos = Duration.ofMinutes(1).toNanos();
    leases.tend(true);
  }

  List<TrialRecord> finish() throws InterruptedException {
    while (!driver.hasEnded()) {
      driver.awaitEnd(Duration.ofSeconds(1));
    }
    leases.dismiss();
    return driver.snapshot().trials();
  }

  String log(int index) throws IOException {
    return Files.readString(archive.printed(driver.snapshot().trials().get(index), 0));
  }

  /** Kills a container whole, as the kernel does. */
  static void kill(Process worker) {
    List<ProcessHandle> all = worker.descendants().toList();
    worker.destroyForcibly().onExit().join();
    all.forEach(ProcessHandle::destroyForcibly);
  }

  @Override
  public void close() {
    workers.forEach(SmallPool::kill);
    server.close();
  }

  private Object call(FileService real, Method method, Object[] arguments) throws Throwable {
    if (dropCalls.decrementAndGet() >= 0) {
      throw new IOException("away");
    }
    if (method.getName().equals("put") && full) {
      throw new Wire.Refusal("the claim is full");
    }
    if (method.getName().equals("find") && arguments[1] == FileService.Shelf.BUNDLE) {
      fetched.add(names.get(arguments[2]));
    }
    try {
      Object answer = method.invoke(real, arguments);
      if (method.getName().equals("offer") && answer.equals(List.of())) {
        checkpointed.countDown();
      }
      return answer;
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }

  /** The launcher points at this JVM's class path, so that there is little to fetch. */
  private String ship(Path bundle, Objective objective) throws IOException {
    Path data = Files.createDirectories(bundle.resolve("data")).resolve("file");
    Files.writeString(data, "shipped");
    Manifest manifest = new Manifest();
    Attributes main = manifest.getMainAttributes();
    main.put(Attributes.Name.MANIFEST_VERSION, "1.0");
    main.put(Attributes.Name.MAIN_CLASS, TrialMain.class.getName());
    main.put(
        Attributes.Name.CLASS_PATH,
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .map(entry -> Path.of(entry).toUri().toString())
            .collect(joining(" ")));
    Dimension act = study.dimensions().get(0);
    TrialPlan plan =
        study.plan(
            Map.of("act", ParameterCodec.choiceIndex(act.choices())), Map.of("file", "data/file"));
    Path jar = bundle.resolve(TrialPlan.LAUNCHER);
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest)) {
      out.putNextEntry(new ZipEntry(TrialPlan.PLAN_RESOURCE));
      out.write(bytes(plan));
      out.putNextEntry(new ZipEntry(Decoder.RESOURCE));
      out.write(bytes(plan.decoder));
      out.putNextEntry(new ZipEntry(TrialPlan.OBJECTIVE_RESOURCE));
    }
    Files.write(
        root.resolve("seal"),
        bytes(
            new ShippedObjective(
                new ShippedObjective.Defaults(false, false),
                List.of(),
                objective,
                new ShippedStatics())));
    names.putAll(Map.of(Digests.of(jar), "jar", Digests.of(data), "data"));
    List<Entry> entries =
        List.of(
            Entry.file(TrialPlan.LAUNCHER, Files.size(jar), Digests.of(jar)),
            Entry.folder("data"),
            Entry.file("data/file", Files.size(data), Digests.of(data)));
    return Digests.of(Files.write(bundle.resolve(Bundle.LISTING), Entry.write(entries)));
  }

  private static byte[] bytes(Object value) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(value);
    }
    return bytes.toByteArray();
  }

  private final class Skipping implements Clock {
    @Override
    public long millis() {
      return SYSTEM.millis();
    }

    @Override
    public long nanos() {
      return SYSTEM.nanos() + skippedNanos;
    }

    @Override
    public void sleep(Duration duration) throws InterruptedException {
      SYSTEM.sleep(duration);
    }
  }
}
