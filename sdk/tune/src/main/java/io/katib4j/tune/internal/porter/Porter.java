package io.katib4j.tune.internal.porter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.katib4j.KatibException;
import io.katib4j.internal.BusyFiles;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Names;
import io.katib4j.internal.Settings;
import io.katib4j.internal.Threads;
import io.katib4j.internal.Trees;
import io.katib4j.internal.channel.Assignment;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.HostServer;
import io.katib4j.internal.channel.Parent;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.trial.CheckpointPaths;
import io.katib4j.internal.trial.ChildProcesses;
import io.katib4j.internal.trial.Conditions;
import io.katib4j.internal.trial.Decoder;
import io.katib4j.internal.trial.ExitCodes;
import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.internal.trial.Placeholders;
import io.katib4j.internal.trial.RepeatSeed;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.internal.workers.UnfinishedWorkers;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.Entry;
import io.katib4j.tune.internal.bundle.Digests;
import io.katib4j.tune.internal.run.Deaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The first process of a pod that runs trials. Its arguments are the command of their JVM. On Katib
 * the pod's template names its one trial; a pod that names none is a {@link Worker} of a pool.
 */
public final class Porter {
  /** The pod's own folder, with the bundle and the output. */
  public static final String WORK = "/katib4j/work";

  /** The id of the bundle to fetch. It is unset if the image has that. */
  public static final String BUNDLE_VARIABLE = "KATIB4J_BUNDLE_ID";

  /** Set if the pod holds a GPU. */
  public static final String GPU_VARIABLE = "KATIB4J_GPU";

  /** The name of a worker's pod. */
  public static final String WORKER_VARIABLE = "KATIB4J_WORKER";

  /** The temporary folders that a worker empties between JVMs, with colons between them. */
  public static final String SCRATCH_VARIABLE = "KATIB4J_SCRATCH";

  /** Starts the name of a variable that is for the trial's JVM, and would also act on this one. */
  public static final String HELD_BACK = "KATIB4J_FOR_TRIAL_";

  /** How a line starts that tells of a host that is away. */
  public static final String UNREACHABLE = "Cannot reach the experiment's host";

  /** How one starts that tells of files that the host has refused while training goes on. */
  public static final String REFUSED = "The host does not keep this pod's files";

  /** What the ending of a trial says that has succeeded, and whose files the host has not taken. */
  public static final String OUTPUT_LOST = "The trial's output is lost, in part or in whole.";

  private static final String CACHE = "/katib4j/cache";
  private static final int FILES_MILLIS = 120_000;
  private static final Duration SLOW_FETCH = Duration.ofSeconds(60);

  /** Kubernetes keeps the last 4,096 bytes of a termination message, and we want the first. */
  private static final int MESSAGE_BYTES = 4_000;

  final Path output = Path.of(variable(TrialPlan.OUTPUT_VARIABLE));
  final Path work = requireNonNull(output.getParent());
  final HostRetries patience = new HostRetries(Clock.SYSTEM, this::say);
  final String name;
  final Host host;
  final FileServiceWire files;

  /** For calls that no file must hold up. */
  final FileServiceWire words;

  final Downloads downloads;
  final Path launcher;

  /** The latest JVM. */
  @Nullable Supervisor jvm;

  /** Whether the host may be waiting for an ending. Until then a signal ends the pod at once. */
  volatile boolean owes;

  private final List<String> command;
  private volatile @Nullable PodAttempt podAttempt;
  private @Nullable GpuWatch gpu;

  private Porter(String name, List<String> command) {
    TlsConnections line =
        new TlsConnections(Path.of(System.getProperty("katib4j.secret", TlsConnections.FOLDER)));
    this.name = name;
    this.command = command;
    this.launcher = Path.of(command.get(command.size() - 1));
    this.host =
        new Wire(
            () -> line.dial(TlsConnections.Use.CHANNEL, Wire.ANSWER_MILLIS),
            variable(TrialPlan.KEY_VARIABLE));
    this.files = new FileServiceWire(() -> line.dial(TlsConnections.Use.FILES, FILES_MILLIS));
    this.words = new FileServiceWire(() -> line.dial(TlsConnections.Use.FILES, Wire.ANSWER_MILLIS));
    this.downloads = new Downloads(files, work, Path.of(CACHE));
  }

  /** Returns the classes that it runs on, with those within them. */
  public static List<Class<?>> classes() {
    return List.of(
        Porter.class,
        FileService.class,
        FileServiceWire.class,
        Entry.class,
        PodAttempt.class,
        GpuWatch.class,
        Downloads.class,
        Uploads.class,
        HostRetries.class,
        Relay.class,
        TlsConnections.class,
        SharedClasses.class,
        Supervisor.class,
        Templates.class,
        TrialLog.class,
        Worker.class,
        Assignment.class,
        Conditions.class,
        Decoder.class,
        Names.class,
        ParameterCodec.class,
        Placeholders.class,
        Bytes.class,
        Clock.class,
        BusyFiles.class,
        Deaths.class,
        Digests.class,
        Disk.class,
        Host.class,
        HostServer.class,
        KatibException.class,
        UnfinishedWorkers.class,
        ChildProcesses.class,
        Parent.class,
        CheckpointPaths.class,
        Threads.class,
        Trees.class,
        Wire.class);
  }

  public static void main(String[] args) {
    List<String> words = List.of(args);
    int values = words.indexOf("-jar") + 2;
    String trial = System.getenv(Settings.TRIAL_NAME);
    Porter porter =
        new Porter(
            trial == null
                ? variable(WORKER_VARIABLE)
                : Long.toHexString(ThreadLocalRandom.current().nextLong()),
            words.subList(0, values));
    if (!Threads.atExit(new Thread(porter::terminate))) {
      System.exit(ExitCodes.TERMINATED);
    }
    int exit = ExitCodes.FAILED;
    try {
      exit =
          trial == null
              ? new Worker(porter).work()
              : porter.carry(trial, words.subList(values, args.length));
    } catch (Wire.Refusal e) {
      porter.say(String.valueOf(e.getMessage()));
      porter.record(String.valueOf(e.getMessage()));
    } catch (Throwable e) {
      e.printStackTrace(System.err);
    } finally {
      Runtime.getRuntime().halt(exit);
    }
  }

  /** Runs the trial of Katib's that this pod is for. */
  private int carry(String trial, List<String> arguments) throws IOException, InterruptedException {
    Map<String, String> env = System.getenv();
    Assignment given = assignment(trial, arguments);
    String failures = env.getOrDefault(TrialPlan.FAILURES_VARIABLE, "0");
    given.failures = failures.isEmpty() ? Host.UNKNOWN : Integer.parseInt(failures);
    given.rank = Integer.parseInt(env.getOrDefault(TrialPlan.RANK_VARIABLE, "0"));
    given.repeat = Integer.parseInt(env.getOrDefault(RepeatSeed.REPEAT_VARIABLE, "0"));
    given.rendezvous = env.getOrDefault(TrialPlan.RENDEZVOUS_VARIABLE, "");
    PodAttempt own = take(given);
    FileService.Ending ending;
    try {
      fetchBundle();
      owes = true;
      ProcessBuilder builder = command();
      Templates.fill(builder, arguments);
      ending = own.run(null, builder);
    } catch (IOException e) {
      ending = failure(e);
    }
    ending = own.sendResults(ending);
    // Before the wait for the host, which the pod may not outlast.
    record(ending.reason());
    record(own.tell(ending).reason());
    return ending.exit();
  }

  Assignment assignment(String trial, List<String> arguments) {
    Assignment given =
        new Assignment(trial, arguments, output, requireNonNull(launcher.getParent()));
    given.seed = Long.parseLong(variable(RepeatSeed.SEED_VARIABLE));
    return given;
  }

  PodAttempt take(Assignment given) throws IOException {
    PodAttempt next = new PodAttempt(this, given);
    podAttempt = next;
    return next;
  }

  /** Fetches what is missing of the bundle, and undoes what a trial has done to it. */
  void fetchBundle() throws IOException {
    String bundle = System.getenv(BUNDLE_VARIABLE);
    if (bundle == null) {
      return;
    }
    long start = Clock.SYSTEM.nanos();
    patience.until(
        "fetch the trial's code",
        HostRetries.LONG,
        () ->
            downloads.bundle(
                new FileService.Pass("", 0, name, ""), bundle, work.resolve("bundle")));
    if (Clock.SYSTEM.passed(start, SLOW_FETCH)) {
      say(
          "Fetching "
              + downloads.fetched() / 1_000_000
              + " MB of code and data took "
              + Clock.SYSTEM.since(start).toSeconds()
              + " s. With imageRepository(...) a node keeps them.");
    }
  }

  /** Returns the command of a trial's JVM, with its placeholders still in it. */
  ProcessBuilder command() {
    ProcessBuilder builder = new ProcessBuilder(new ArrayList<>(command));
    System.getenv()
        .forEach(
            (variable, value) -> {
              if (variable.startsWith(HELD_BACK)) {
                builder.environment().put(variable.substring(HELD_BACK.length()), value);
              }
            });
    return builder;
  }

  Supervisor start(ProcessBuilder builder, Supervisor.Turn first) throws IOException {
    GpuWatch.addDriver(builder.environment());
    Supervisor started = new Supervisor(builder, Long.MAX_VALUE, first);
    jvm = started;
    gpu = System.getenv(GPU_VARIABLE) == null ? null : new GpuWatch(started, this::say);
    return started;
  }

  /** Returns a warning if the latest JVM holds a GPU and has not used it, or else nothing. */
  String remarkOnGpu() {
    if (gpu == null || gpu.wasUsed()) {
      return "";
    }
    say(GpuWatch.WARNING);
    return GpuWatch.WARNING;
  }

  FileService.Ending failure(IOException cause) {
    say(String.valueOf(cause.getMessage()));
    return new FileService.Ending(ExitCodes.FAILED, String.valueOf(cause.getMessage()));
  }

  /** As the first process it adopts every orphan, so none escapes. */
  static void killAll() {
    ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
  }

  private void say(String line) {
    PodAttempt open = podAttempt;
    if (open != null) {
      open.log.say(line);
    } else {
      System.out.println("[katib4j] " + line);
    }
  }

  /** Leaves the pod's last words where Kubernetes reads them. */
  private void record(String reason) {
    byte[] bytes = reason.getBytes(UTF_8);
    try {
      Files.write(
          Path.of(variable(TrialPlan.OUTCOME_VARIABLE)),
          Arrays.copyOf(bytes, Math.min(bytes.length, MESSAGE_BYTES)));
    } catch (IOException e) {
      say("Cannot write the pod's termination message: " + e);
    }
  }

  /** Passes the signal on, and leaves the end to the main thread. */
  private void terminate() {
    patience.hurry();
    if (!owes) {
      Runtime.getRuntime().halt(ExitCodes.TERMINATED);
    }
    Optional.ofNullable(podAttempt).ifPresent(PodAttempt::interrupt);
    while (true) {
      LockSupport.park();
    }
  }

  private static String variable(String name) {
    return requireNonNull(System.getenv(name), name);
  }
}
