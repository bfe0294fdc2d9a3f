package io.katib4j.tune.internal.local;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.internal.Address;
import io.katib4j.internal.Log;
import io.katib4j.internal.Settings;
import io.katib4j.internal.Threads;
import io.katib4j.internal.trial.Conditions;
import io.katib4j.internal.trial.DbRungBoard;
import io.katib4j.internal.trial.ParameterCodec;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.proto.EmbeddedDbManager;
import io.katib4j.proto.Observation;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.bundle.TrialJvm;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.spec.Dimension;
import io.katib4j.tune.internal.spec.Resources;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.lang.management.ManagementFactory;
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

/** Runs each attempt in a child JVM for each worker. They push to a DB manager in this one. */
final class ProcessLauncher implements Launcher {
  private static final String RUNG_KEY = "katib4j.rungs";

  /** The part of the machine's memory that trials share. */
  private static final double MEMORY_SHARE = 0.75;

  private final Study study;
  private final DiskArchive archive;
  private final boolean offHeap;
  private final long outputLimit =
      (long) (Settings.positive("KATIB4J_MAX_OUTPUT_MIB", 256) * (1 << 20));
  private final Spools store = new Spools();
  private final Workspaces workspaces;
  private final EmbeddedDbManager server;
  private final Map<Integer, Children> children = new ConcurrentHashMap<>();

  ProcessLauncher(Study study, DiskArchive archive) throws IOException {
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
    this.server = EmbeddedDbManager.start(0, store);
  }

  /** A choice travels as its index, since a command line cannot carry every string. */
  static Map<String, ParameterCodec> codecs(Study study) {
    Map<String, ParameterCodec> codecs = new LinkedHashMap<>();
    for (Dimension each : study.dimensions()) {
      codecs.put(
          each.name(),
          each.isChoice() ? ParameterCodec.choiceIndex(each.choices()) : ParameterCodec.plain());
    }
    return codecs;
  }

  @Override
  public Consumer<String> start(
      TrialRecord trial, int attempt, int parallel, Consumer<Outcome> done) throws IOException {
    Spool rows =
        store.open(
            trial.name(), Disk.createFolder(archive.scratch()).resolve("points-" + trial.number()));
    Workspaces.View view = workspaces.take();
    Children child = new Children();
    children.put(trial.number(), child);
    int workers = study.resources().workers();
    String meeting = trial.number() + "-" + attempt;
    for (int rank = 0; rank < workers; rank++) {
      Path outcome = archive.folder(trial).resolve("outcome-" + rank + ".tmp");
      Files.deleteIfExists(outcome);
      ProcessBuilder command = command(trial, parallel * workers, view.root(), outcome);
      command.environment().put(TrialPlan.ATTEMPT_VARIABLE, Integer.toString(attempt));
      command.environment().put(TrialPlan.RANK_VARIABLE, Integer.toString(rank));
      command.environment().put(TrialPlan.MEETING_VARIABLE, meeting);
      command.environment().put(TrialPlan.HOST_VARIABLE, Address.LOOPBACK);
      child.add(new ChildProcess(command, archive.log(trial, rank), outputLimit, outcome));
    }
    Handover handover = new Handover(done);
    Callable<Outcome> watch =
        () -> {
          String failure = child.await();
          children.remove(trial.number());
          workspaces.giveBack(view);
          try {
            workspaces.verify();
          } catch (Archive.Broken e) {
            failure = "The trial's result cannot be trusted: " + e.getMessage();
          }
          return new Outcome(
              failure, rows, DbRungBoard.lossesOf(trial.name(), store.select(RUNG_KEY)));
        };
    Threads.daemon("katib4j-trial-watch", () -> handover.deliver(watch));
    return child::terminate;
  }

  @Override
  public @Nullable List<Observation> rows(TrialRecord trial, String metric) throws IOException {
    return store.live(trial.name(), row -> row.name().equals(metric));
  }

  @Override
  public void recall(TrialRecord finished) {
    finished
        .rungs()
        .forEach(
            (step, loss) ->
                store.insert(RUNG_KEY, List.of(DbRungBoard.row(finished.name(), step, loss))));
  }

  @Override
  public void close() {
    List.copyOf(children.values()).forEach(Children::kill);
    server.close();
    store.discardAll();
    try {
      archive.verify();
      archive.removeScratch();
    } catch (IOException e) {
      Log.info("Working files are left for clean(): " + e);
    }
  }

  private ProcessBuilder command(TrialRecord trial, int parallel, Path bundle, Path outcome) {
    Resources resources = study.resources();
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
            List.of(
                TrialJvm.localJava(),
                "-XX:ErrorFile="
                    + archive.folder(trial).resolve("crash.log").toString().replace("%", "%%")));
    command.addAll(jvm.arguments(bundle.resolve(TrialPlan.LAUNCHER).toString()));
    for (Dimension each : study.dimensions()) {
      String value = trial.parameters().get(each.name());
      command.add(
          value == null
              ? Conditions.INACTIVE
              : each.isChoice() ? Integer.toString(each.choices().indexOf(value)) : value);
    }
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    Map<String, String> env = builder.environment();
    env.putAll(jvm.environment());
    env.put(Settings.TRIAL_NAME, trial.name());
    env.put(Settings.DB_MANAGER_ADDRESS, server.address());
    env.put(TrialPlan.OUTCOME_VARIABLE, outcome.toString());
    env.put(TrialPlan.OUTPUT_VARIABLE, archive.output(trial).toString());
    env.put(TrialPlan.RUNG_KEY_VARIABLE, RUNG_KEY);
    env.put(TrialPlan.PARENT_VARIABLE, Long.toString(ProcessHandle.current().pid()));
    return builder;
  }

  private static long machineMemory() {
    return ManagementFactory.getOperatingSystemMXBean()
            instanceof com.sun.management.OperatingSystemMXBean system
        ? system.getTotalMemorySize()
        : 4 * Runtime.getRuntime().maxMemory();
  }
}
