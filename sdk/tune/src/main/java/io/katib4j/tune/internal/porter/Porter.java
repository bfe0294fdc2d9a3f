package io.katib4j.tune.internal.porter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.katib4j.internal.Address;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Contended;
import io.katib4j.internal.Names;
import io.katib4j.internal.Settings;
import io.katib4j.internal.Threads;
import io.katib4j.internal.Trees;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.HostServer;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.trial.Conditions;
import io.katib4j.internal.trial.Decoder;
import io.katib4j.internal.trial.Exits;
import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.internal.trial.Placeholders;
import io.katib4j.internal.trial.States;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.Entry;
import io.katib4j.tune.internal.bundle.Digests;
import io.katib4j.tune.internal.run.Deaths;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The first process of a trial's pod. It fetches the bundle, runs the command in its arguments, and
 * takes that one's checkpoints, output, log and ending to the host, also after a crash.
 */
public final class Porter {
  /** The pod's own folder, with the bundle and the output. */
  public static final String WORK = "/katib4j/work";

  /** The id of the bundle to fetch. It is unset if the image has that. */
  public static final String BUNDLE_VARIABLE = "KATIB4J_BUNDLE_ID";

  /** Set if the pod holds a GPU. */
  public static final String GPU_VARIABLE = "KATIB4J_GPU";

  /** Starts the name of a variable that is for the trial's JVM, and would also act on this one. */
  public static final String HELD_BACK = "KATIB4J_FOR_TRIAL_";

  /** How a line starts that tells of a host that is away. */
  public static final String UNREACHABLE = "Cannot reach the experiment's host";

  /** How one starts that tells of files that the host has refused while training goes on. */
  public static final String REFUSED = "The host does not keep this pod's files";

  private static final String CACHE = "/katib4j/cache";
  private static final int FILES_MILLIS = 120_000;
  private static final Duration TICK = Duration.ofMillis(250);
  private static final Duration HEARTBEAT = Duration.ofSeconds(3);
  private static final Duration SAMPLE = Duration.ofSeconds(10);
  private static final Duration SLOW_FETCH = Duration.ofSeconds(60);
  private static final Duration GPU_LOOK = Duration.ofSeconds(1);
  private static final Duration GPU_PATIENCE = Duration.ofMinutes(2);

  /** A pod that is silent for so long may have been given up, and have a successor. */
  private static final Duration CUT_OFF = Duration.ofSeconds(20);

  private final Clock clock = Clock.SYSTEM;
  private final Map<String, String> environment = System.getenv();
  private final String trial = variable(Settings.TRIAL_NAME);
  private final String key = variable(TrialPlan.KEY_VARIABLE);
  private final Path output = Path.of(variable(TrialPlan.OUTPUT_VARIABLE));
  private final int rank = Integer.parseInt(environment.getOrDefault(TrialPlan.RANK_VARIABLE, "0"));
  private final String pod = Long.toHexString(ThreadLocalRandom.current().nextLong());
  private final Transcript log;
  private final Patience patience;
  private final Inbound inbound;
  private final Outbound outbound;
  private final Relay relay;
  private volatile @Nullable Process child;
  private volatile long answeredNanos = clock.nanos();
  private volatile boolean ended;

  private Porter() throws IOException {
    SecretLine line =
        new SecretLine(Path.of(System.getProperty("katib4j.secret", SecretLine.FOLDER)));
    Wire.Dialer files = () -> line.dial(SecretLine.Use.FILES, FILES_MILLIS);
    DepotWire depot = new DepotWire(files);
    Path work = requireNonNull(output.getParent());
    this.log =
        new Transcript(
            new DepotWire(() -> line.dial(SecretLine.Use.FILES, Wire.ANSWER_MILLIS)),
            new FileOutputStream(FileDescriptor.out),
            work.resolve("log"));
    this.patience = new Patience(clock, log::say);
    this.inbound = new Inbound(depot, work, Path.of(CACHE));
    this.outbound = new Outbound(depot, output);
    this.relay =
        new Relay(
            new Wire(() -> line.dial(SecretLine.Use.CHANNEL, Wire.ANSWER_MILLIS), key),
            patience,
            attempt -> outbound.startFrom(rank, inbound.state(pass(attempt), output)),
            this::kill);
  }

  /** Returns the classes that it runs on, with those within them. */
  public static List<Class<?>> classes() {
    return List.of(
        Porter.class,
        Depot.class,
        DepotWire.class,
        Entry.class,
        GpuWatch.class,
        Inbound.class,
        Outbound.class,
        Patience.class,
        Relay.class,
        SecretLine.class,
        Templates.class,
        Transcript.class,
        Conditions.class,
        Decoder.class,
        Names.class,
        ParameterCodec.class,
        Placeholders.class,
        Bytes.class,
        Clock.class,
        Contended.class,
        Deaths.class,
        Digests.class,
        Host.class,
        HostServer.class,
        States.class,
        Threads.class,
        Trees.class,
        Wire.class);
  }

  public static void main(String[] command) throws IOException {
    Porter porter = new Porter();
    if (!Threads.atExit(new Thread(porter::terminate))) {
      System.exit(Exits.TERMINATED);
    }
    int exit = Exits.FAILED;
    try {
      exit = porter.carry(command);
    } catch (Throwable e) {
      e.printStackTrace(System.err);
    } finally {
      Runtime.getRuntime().halt(exit);
    }
  }

  private int carry(String[] command) throws IOException, InterruptedException {
    Threads.daemon("katib4j-log", this::sendLog);
    Path outcome = Path.of(variable(TrialPlan.OUTCOME_VARIABLE));
    int exit;
    String reason;
    try {
      exit = run(command, outcome);
      reason = new String(Files.readAllBytes(outcome), UTF_8);
      reason = exit != 0 && reason.isBlank() ? Deaths.explain(exit, log.end()) : reason;
    } catch (IOException e) {
      exit = Exits.FAILED;
      reason = String.valueOf(e.getMessage());
      log.say(reason);
    }
    ended = true;
    try {
      sendFiles(exit);
    } catch (IOException e) {
      log.say(String.valueOf(e.getMessage()));
      if (exit == 0) {
        exit = Exits.NOT_STORED;
        reason = String.valueOf(e.getMessage());
      }
    }
    Files.writeString(outcome, reason);
    log.close();
    Depot.Ending ending = new Depot.Ending(exit, reason);
    try {
      patience.until(
          "store the trial's points and log",
          Patience.SHORT,
          () -> {
            if (rank == 0 && !relay.attempt().isEmpty()) {
              relay.deliver(trial, Bytes.open(States.spool(output)));
            }
            log.send(pass(relay.attempt()), ending);
          });
    } catch (IOException e) {
      log.say(String.valueOf(e.getMessage()));
      if (exit == 0 && relay.attempt().isEmpty()) {
        Files.writeString(outcome, String.valueOf(e.getMessage()));
        return Exits.NOT_STORED;
      }
    }
    return exit;
  }

  private int run(String[] command, Path outcome) throws IOException, InterruptedException {
    String bundle = environment.get(BUNDLE_VARIABLE);
    if (bundle != null) {
      long start = clock.nanos();
      patience.until(
          "fetch the trial's code",
          Patience.LONG,
          () -> inbound.bundle(pass(""), bundle, output.resolveSibling("bundle")));
      if (clock.passed(start, SLOW_FETCH)) {
        log.say(
            "Fetching "
                + inbound.fetched() / 1_000_000
                + " MB of code and data took "
                + clock.since(start).toSeconds()
                + " s. With imageRepository(...) a node keeps them.");
      }
    }
    HostServer door =
        new HostServer(
            new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0),
            socket -> Wire.serve(socket, key, relay));
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectInput(ProcessBuilder.Redirect.INHERIT);
    environment.forEach(
        (name, value) -> {
          if (name.startsWith(HELD_BACK)) {
            builder.environment().put(name.substring(HELD_BACK.length()), value);
          }
        });
    builder.environment().put(TrialPlan.CHANNEL_VARIABLE, Address.LOOPBACK + ":" + door.port());
    Templates.fill(builder);
    GpuWatch.addDriver(builder.environment());
    Process process;
    synchronized (this) {
      process = builder.start();
      child = process;
    }
    Thread reader = Threads.daemon("katib4j-output", () -> log.follow(process.getInputStream()));
    Threads.daemon("katib4j-files", this::sendFilesMeanwhile);
    boolean idleGpu = environment.containsKey(GPU_VARIABLE) && watchGpu(process);
    int exit = process.waitFor();
    kill();
    reader.join(Wire.ANSWER_MILLIS);
    if (idleGpu && exit == 0) {
      log.say(GpuWatch.WARNING);
      Files.writeString(outcome, GpuWatch.WARNING);
    }
    return exit;
  }

  /** Returns whether the trial has ended without using its GPU. */
  private boolean watchGpu(Process process) throws InterruptedException {
    for (long looks = 1; !process.waitFor(GPU_LOOK.toMillis(), TimeUnit.MILLISECONDS); looks++) {
      if (GpuWatch.isInUse()) {
        return false;
      }
      if (looks == GPU_PATIENCE.dividedBy(GPU_LOOK)) {
        log.say(GpuWatch.WARNING);
      }
    }
    return true;
  }

  private void sendFiles(int exit) throws IOException {
    if (relay.attempt().isEmpty()) {
      return;
    }
    boolean goesOn =
        exit == Exits.TERMINATED || exit == Exits.FOLLOWED || (exit != 0 && patience.isHurried());
    int[] retried = {0};
    patience.until(
        "store the trial's output",
        Patience.LONG,
        () -> {
          Depot.Pass pass = pass(relay.attempt());
          if (rank == 0 && retried[0]++ > 0) {
            relay.remind(trial);
          }
          if (goesOn && outbound.hasCheckpoints()) {
            outbound.checkpoint(pass);
          } else {
            outbound.finish(pass);
          }
        });
  }

  private void sendFilesMeanwhile() {
    boolean warned = false;
    long sampled = clock.nanos();
    for (Duration pause = SAMPLE; !ended; LockSupport.parkNanos(TICK.toNanos())) {
      long start = clock.nanos();
      try {
        synchronized (outbound) {
          if (ended || relay.attempt().isEmpty()) {
            continue;
          }
          if (outbound.hasCheckpoints()) {
            outbound.checkpoint(pass(relay.attempt()));
          } else if (clock.passed(sampled, pause)) {
            sampled = start;
            outbound.sample(pass(relay.attempt()));
            // So that a large folder takes at most a fifth of the time.
            pause = SAMPLE.plus(clock.since(start).multipliedBy(5));
          }
        }
      } catch (Wire.Refusal e) {
        if (!warned) {
          warned = true;
          log.say(REFUSED + ": " + e.getMessage() + ". Training goes on.");
        }
        LockSupport.parkNanos(SAMPLE.toNanos());
      } catch (IOException | UncheckedIOException e) {
        // The host is away, or the trial has changed a file. The next round mends either.
        LockSupport.parkNanos(clock.since(start).plus(TICK).toNanos());
      }
    }
  }

  private void sendLog() {
    for (boolean first = true; !ended; first = false) {
      try {
        if (first || log.hasNews() || clock.passed(answeredNanos, HEARTBEAT)) {
          log.send(pass(""), null);
          answeredNanos = clock.nanos();
        }
      } catch (Wire.Refusal e) {
        answeredNanos = clock.nanos();
      } catch (IOException e) {
        // It is sent when the host is back.
      }
      LockSupport.parkNanos(TICK.multipliedBy(2).toNanos());
    }
  }

  /** Passes the signal on, and leaves the end to the main thread. */
  private synchronized void terminate() {
    patience.hurry();
    Process process = child;
    if (process == null) {
      Runtime.getRuntime().halt(Exits.TERMINATED);
    } else if (clock.passed(answeredNanos, CUT_OFF)) {
      // On its way out it would act on Katib's rows, which may be its successor's by now.
      kill();
    } else {
      process.toHandle().destroy();
    }
    while (true) {
      LockSupport.park();
    }
  }

  private void kill() {
    ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
  }

  private Depot.Pass pass(String attempt) {
    return new Depot.Pass(trial, rank, pod, attempt);
  }

  private String variable(String name) {
    return requireNonNull(environment.get(name), name);
  }
}
