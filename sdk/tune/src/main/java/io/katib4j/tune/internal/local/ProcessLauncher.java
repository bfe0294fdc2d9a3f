package io.katib4j.tune.internal.local;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.internal.Log;
import io.katib4j.internal.Settings;
import io.katib4j.internal.Threads;
import io.katib4j.internal.Trees;
import io.katib4j.internal.channel.Assignment;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.trial.Conditions;
import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.internal.trial.SealedObjective;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.proto.EmbeddedDbManager;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.bundle.TrialJvm;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.porter.SharedClasses;
import io.katib4j.tune.internal.porter.Supervisor;
import io.katib4j.tune.internal.porter.TrialLog;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs each attempt in a child JVM for each worker. They reach their host, this JVM, on loopback.
 */
public final class ProcessLauncher implements Launcher {

  /** The part of the machine's memory that trials share. */
  private static final double MEMORY_SHARE = 0.75;

  private static final int LOG_HEAD_BYTES = 4 << 20;
  private static final PrintStream NO_CONSOLE =
      new PrintStream(OutputStream.nullOutputStream(), false, StandardCharsets.UTF_8);

  private final Study study;
  private final DiskArchive archive;
  private final boolean offHeap;
  private final long outputLimit =
      (long) (Settings.positive("KATIB4J_MAX_OUTPUT_MIB", 256) * (1 << 20));

  private final TrialDatabase guests;
  private final Host host;
  private final KeptJvms kept = new KeptJvms();
  private final JvmAdvice advice = new JvmAdvice();
  private final Workspaces workspaces;
  private final SharedClasses sharedClasses;
  private final EmbeddedDbManager server;
  private final Map<Integer, AttemptJvms> children = new ConcurrentHashMap<>();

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
    this.host = host;
    this.guests = new TrialDatabase(archive);
    this.server = EmbeddedDbManager.start(0, guests);
  }

  /** A choice travels as its index, since a command line cannot carry every string. */
  public static Map<String, ParameterCodec> codecs(Study study) {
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
    AttemptJvms child = new AttemptJvms(advice, archive.folder(trial));
    children.put(trial.number(), child);
    int workers = study.resources().workers();
    Resources resources = study.resources().filled(study.withConstants(trial.parameters()));
    int share = parallel * workers;
    for (int rank = 0; rank < workers; rank++) {
      Assignment given =
          new Assignment(trial.name(), arguments(study, trial), archive.output(trial), view.root());
      given.seed = study.seed();
      given.repeat = repeat;
      given.rank = rank;
      given.attempt = attempt;
      given.rendezvous = trial.number() + "-" + attempt;
      given.reused = resources.reuseJvms();
      TrialLog log =
          new TrialLog(archive.printed(trial, rank), LOG_HEAD_BYTES, NO_CONSOLE, Log::warn);
      Supervisor.Turn turn = new Supervisor.Turn(given, host, log);
      // A later attempt gets a new JVM, so that what earlier trials leaked cannot fail it again.
      KeptJvms.Jvm jvm = attempt == 1 ? kept.take(share, resources) : null;
      if (jvm != null) {
        jvm.process().assign(turn);
      } else {
        kept.makeRoom();
        Path crash =
            archive.scratch().resolve("crash-" + trial.number() + "-" + attempt + "-" + rank);
        ProcessBuilder command = command(share, resources, view.root(), crash);
        // An archive of classes suits one set of options, and would favour its trials.
        if (!resources.reuseJvms() && !study.resources().hasPlaceholders()) {
          sharedClasses.addTo(command, trial.number(), study.budget().maxTrials() - trial.number());
        }
        try {
          jvm =
              new KeptJvms.Jvm(new Supervisor(command, outputLimit, turn), share, resources, crash);
        } catch (IOException e) {
          log.close();
          child.terminate("Another worker could not start.");
          throw e;
        }
      }
      child.add(jvm, log);
    }
    Handover handover = new Handover(done);
    Callable<Outcome> watch =
        () -> {
          String failure = child.await();
          boolean inherited = failure != null && child.mayHaveInherited(failure);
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
    List<AttemptJvms> open = List.copyOf(children.values());
    // Their shutdown hooks store their last points, which the next attempt goes on from.
    open.forEach(each -> each.terminate("The experiment was stopped."));
    open.forEach(AttemptJvms::close);
    kept.close();
    sharedClasses.close();
    server.close();

    try {
      archive.verify();
      archive.removeScratch();
    } catch (IOException e) {
      Log.info("Working files are left for clean(): " + e);
    }
  }

  private ProcessBuilder command(int parallel, Resources resources, Path bundle, Path crash) {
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
    ProcessBuilder builder = new ProcessBuilder(command);
    Map<String, String> env = builder.environment();
    if (study.command() != null) {
      builder.directory(new File(study.command().directory()));
      env.put("PWD", study.command().directory());
    }
    // A variable that is left out for this trial must not show through from the driver.
    env.keySet().removeAll(study.resources().env().keySet());
    env.putAll(jvm.environment());
    // This JVM may itself be a trial in a pod.
    env.keySet().removeAll(List.of(SealedObjective.VARIABLE, TrialPlan.HOST_VARIABLE));
    env.put(Settings.DB_MANAGER_ADDRESS, server.address());
    return builder;
  }

  /** Returns a trial's values as those codecs read them. */
  public static List<String> arguments(Study study, TrialRecord trial) {
    List<String> arguments = new ArrayList<>();
    for (Dimension each : study.carried()) {
      String value = trial.parameters().get(each.name());
      arguments.add(
          value == null
              ? Conditions.INACTIVE
              : each.isChoice() ? Integer.toString(each.choices().indexOf(value)) : value);
    }
    return arguments;
  }

  private static long machineMemory() {
    return ManagementFactory.getOperatingSystemMXBean()
            instanceof com.sun.management.OperatingSystemMXBean system
        ? system.getTotalMemorySize()
        : 4 * Runtime.getRuntime().maxMemory();
  }
}
