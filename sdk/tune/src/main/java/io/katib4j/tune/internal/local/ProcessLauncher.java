package io.katib4j.tune.internal.local;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.internal.Address;
import io.katib4j.internal.Log;
import io.katib4j.internal.Settings;
import io.katib4j.internal.Threads;
import io.katib4j.internal.Trees;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.HostServer;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.trial.Assignment;
import io.katib4j.internal.trial.Conditions;
import io.katib4j.internal.trial.Draw;
import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.proto.EmbeddedDbManager;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.bundle.TrialJvm;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.run.Deaths;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs each attempt in a child JVM for each worker. They reach their host, this JVM, on loopback.
 */
final class ProcessLauncher implements Launcher {

  /** The part of the machine's memory that trials share. */
  private static final double MEMORY_SHARE = 0.75;

  private final Study study;
  private final DiskArchive archive;
  private final boolean offHeap;
  private final long outputLimit =
      (long) (Settings.positive("KATIB4J_MAX_OUTPUT_MIB", 256) * (1 << 20));
  private final String key = UUID.randomUUID().toString();
  private final Guests guests;
  private final StopOrders orders;
  private final HostServer channel;
  private final KeptJvms kept = new KeptJvms();
  private final JvmAdvice advice = new JvmAdvice();
  private final Workspaces workspaces;
  private final SharedClasses sharedClasses;
  private final EmbeddedDbManager server;
  private final Map<Integer, Children> children = new ConcurrentHashMap<>();

  ProcessLauncher(Study study, DiskArchive archive, Host host) throws IOException {
    this.study = study;
    this.archive = archive;
    this.offHeap = Files.exists(archive.bundle().resolve(Bundle.OFF_HEAP_MARK));
    if (!Files.exists(archive.bundle().resolve(TrialPlan.LAUNCHER))) {
      throw new Archive.Broken(
          "its code is missing from "
              + archive.bundle()
              + ". Restore that folder, or start a new experiment.");
    }
    archive.removeScratch();
    this.workspaces =
        new Workspaces(
            archive.bundle(), archive.scratch(), archive.shipped(), Workspaces.COPY_LIMIT);
    workspaces.verify();
    this.sharedClasses =
        new SharedClasses(
            archive.bundle().resolve(TrialPlan.LAUNCHER),
            archive.scratch(),
            SharedClasses.LEAST_ROOM);
    this.orders = new StopOrders(host);
    this.guests = new Guests(archive);
    this.server = EmbeddedDbManager.start(0, guests);
    try {
      this.channel =
          new HostServer(
              new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0),
              socket -> Wire.serve(socket, key, orders));
    } catch (IOException e) {
      server.close();
      throw e;
    }
  }

  /** A choice travels as its index, since a command line cannot carry every string. */
  static Map<String, ParameterCodec> codecs(Study study) {
    Map<String, ParameterCodec> codecs = new LinkedHashMap<>();
    for (Dimension each : study.carried()) {
      codecs.put(
          each.name(),
          each.isChoice() ? ParameterCodec.choiceIndex(each.choices()) : ParameterCodec.plain());
    }
    return codecs;
  }

  @Override
  public Consumer<String> start(
      TrialRecord trial, int repeat, int attempt, int parallel, Consumer<Outcome> done)
      throws IOException {
    Trees.createFolder(archive.scratch());
    guests.admit(trial);
    Workspaces.View view = workspaces.take();
    Children child = new Children();
    children.put(trial.number(), child);
    int workers = study.resources().workers();
    Resources resources = study.resources().filled(study.withConstants(trial.parameters()));
    ChildProcess.Shape shape = new ChildProcess.Shape(parallel * workers, resources);
    for (int rank = 0; rank < workers; rank++) {
      Path outcome = archive.folder(trial).resolve("outcome-" + rank + ".tmp");
      ChildProcess.Turn turn =
          ChildProcess.Turn.of(
              assignment(trial, repeat, attempt, rank, view.root(), outcome),
              archive.printed(trial, rank),
              outcome);
      // A later attempt gets a new JVM, so that what earlier trials leaked cannot fail it again.
      ChildProcess jvm = attempt == 1 ? kept.take(shape) : null;
      if (jvm != null) {
        jvm.assign(turn);
      } else {
        kept.makeRoom();
        Path crash =
            archive.scratch().resolve("crash-" + trial.number() + "-" + attempt + "-" + rank);
        ProcessBuilder command = command(shape, view.root(), crash);
        // An archive of classes suits one set of options, and would favour its trials.
        if (!resources.reuseJvms() && !study.resources().hasPlaceholders()) {
          sharedClasses.addTo(command, trial.number(), study.budget().maxTrials() - trial.number());
        }
        jvm = new ChildProcess(command, shape, crash, outputLimit, advice, orders, turn);
      }
      child.add(jvm);
    }
    Handover handover = new Handover(done);
    Callable<Outcome> watch =
        () -> {
          String failure = child.await();
          boolean inherited = failure != null && child.wereUsed() && Deaths.isLackOfMemory(failure);
          child.release(kept);
          children.remove(trial.number());
          sharedClasses.ended(trial.number(), failure == null);
          workspaces.giveBack(view);
          try {
            workspaces.verify();
          } catch (Archive.Broken e) {
            failure = "The trial's result cannot be trusted: " + e.getMessage();
          }
          guests.dismiss(trial);
          return new Outcome(failure, inherited);
        };
    Threads.daemon("katib4j-trial-watch", () -> handover.deliver(watch));
    return child::terminate;
  }

  @Override
  public @Nullable Double latest(TrialRecord trial, String metric) {
    return guests.latest(trial, metric);
  }

  @Override
  public List<String> notes() {
    return advice.notes();
  }

  @Override
  public void close() {
    List<Children> open = List.copyOf(children.values());
    // Their shutdown hooks store their last points, which the next attempt goes on from.
    open.forEach(each -> each.terminate("The experiment was stopped."));
    long until = System.nanoTime() + SECONDS.toNanos(ChildProcess.GRACE_SECONDS);
    open.forEach(each -> each.killAt(until));
    kept.close();
    sharedClasses.close();
    server.close();
    channel.close();
    try {
      archive.verify();
      archive.removeScratch();
    } catch (IOException e) {
      Log.info("Working files are left for clean(): " + e);
    }
  }

  private ProcessBuilder command(ChildProcess.Shape shape, Path bundle, Path crash) {
    Resources resources = shape.resources();
    int parallel = shape.share();
    double cpu =
        requireNonNullElse(
            resources.cpu(),
            (double) Math.max(1, Runtime.getRuntime().availableProcessors() / parallel));
    long memory =
        requireNonNullElse(
            resources.memoryBytes(),
            Math.max(256L << 20, (long) (MEMORY_SHARE * (double) machineMemory() / parallel)));
    TrialJvm jvm = new TrialJvm(resources, cpu, memory, offHeap);
    List<String> command =
        new ArrayList<>(
            List.of(TrialJvm.localJava(), "-XX:ErrorFile=" + crash.toString().replace("%", "%%")));
    command.addAll(jvm.arguments(bundle.resolve(TrialPlan.LAUNCHER).toString()));
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    Map<String, String> env = builder.environment();
    if (study.command() != null) {
      builder.directory(new File(study.command().directory()));
      env.put("PWD", study.command().directory());
    }
    // A variable that is left out for this trial must not show through from the driver.
    env.keySet().removeAll(study.resources().env().keySet());
    env.putAll(jvm.environment());
    env.keySet()
        .removeAll(
            List.of(Settings.TRIAL_NAME, TrialPlan.OUTCOME_VARIABLE, TrialPlan.REUSE_VARIABLE));
    env.put(Settings.DB_MANAGER_ADDRESS, server.address());
    env.put(TrialPlan.CHANNEL_VARIABLE, Address.LOOPBACK + ":" + channel.port());
    env.put(TrialPlan.KEY_VARIABLE, key);
    env.put(TrialPlan.HOST_VARIABLE, Address.LOOPBACK);
    env.put(TrialPlan.PARENT_VARIABLE, Long.toString(ProcessHandle.current().pid()));
    if (resources.reuseJvms()) {
      env.put(TrialPlan.REUSE_VARIABLE, "true");
    }
    return builder;
  }

  private Assignment assignment(
      TrialRecord trial, int repeat, int attempt, int rank, Path bundle, Path outcome) {
    List<String> arguments = new ArrayList<>();
    for (Dimension each : study.carried()) {
      String value = trial.parameters().get(each.name());
      arguments.add(
          value == null
              ? Conditions.INACTIVE
              : each.isChoice() ? Integer.toString(each.choices().indexOf(value)) : value);
    }
    return new Assignment(
        Map.of(
            Settings.TRIAL_NAME, trial.name(),
            TrialPlan.OUTCOME_VARIABLE, outcome.toString(),
            TrialPlan.OUTPUT_VARIABLE, archive.output(trial).toString(),
            TrialPlan.BUNDLE_VARIABLE, bundle.toString(),
            TrialPlan.ATTEMPT_VARIABLE, Integer.toString(attempt),
            Draw.SEED_VARIABLE, Long.toString(study.seed()),
            Draw.REPEAT_VARIABLE, Integer.toString(repeat),
            TrialPlan.RANK_VARIABLE, Integer.toString(rank),
            TrialPlan.MEETING_VARIABLE, trial.number() + "-" + attempt),
        arguments);
  }

  private static long machineMemory() {
    return ManagementFactory.getOperatingSystemMXBean()
            instanceof com.sun.management.OperatingSystemMXBean system
        ? system.getTotalMemorySize()
        : 4 * Runtime.getRuntime().maxMemory();
  }
}
