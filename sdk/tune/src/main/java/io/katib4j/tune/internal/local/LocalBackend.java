package io.katib4j.tune.internal.local;

import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.tune.ExperimentState;
import io.katib4j.tune.internal.Clock;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.bundle.Bundler;
import io.katib4j.tune.internal.run.Backend;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Trials in child JVMs, and experiments in a folder. */
public final class LocalBackend implements Backend {
  private final Path root;
  private final Path experiments;
  private final BlobStore blobs;
  private final Map<String, LocalRun> runs = new ConcurrentHashMap<>();
  private final Thread hook = new Thread(this::stopRuns, "katib4j-stop-trials");

  public LocalBackend(Path root) {
    this.root = root;
    this.experiments = root.resolve("experiments");
    this.blobs = new BlobStore(root.resolve("blobs"));
    Runtime.getRuntime().addShutdownHook(hook);
  }

  @Override
  public Run start(Study study, Map<String, Path> files, Objective objective) {
    Algorithms.requireOurs(study);
    try (Bundle bundle =
        Bundler.build(study, ProcessLauncher.codecs(study), files, objective, null)) {
      if (!Files.exists(root)) {
        Files.writeString(Files.createDirectories(root).resolve(".gitignore"), "*\n");
      }
      Files.createDirectories(experiments);
      String name = study.claimName(this::claim);
      DiskArchive archive = new DiskArchive(experiments.resolve(name));
      try {
        blobs.materialize(bundle, archive.bundle());
        archive.saveExperiment(study.withName(name), ExperimentState.RUNNING, "");
      } catch (IOException e) {
        Disk.deleteTree(experiments.resolve(name));
        throw e;
      }
      runs.remove(name);
      LocalRun run = open(name);
      run.resume();
      return run;
    } catch (IOException | UncheckedIOException e) {
      throw failure("store the experiment " + study.name(), e);
    }
  }

  @Override
  public @Nullable Run find(String name) {
    if (!exists(experiments.resolve(name))) {
      return null;
    }
    LocalRun run = open(name);
    // Refuses a damaged or newer experiment now, and not at first use.
    run.snapshot();
    return run;
  }

  @Override
  public List<String> list() {
    try {
      return Disk.list(experiments).stream()
          .filter(LocalBackend::exists)
          .map(path -> path.getFileName().toString())
          .toList();
    } catch (IOException e) {
      throw failure("list the experiments", e);
    }
  }

  @Override
  public void clean() {
    try {
      blobs.removeUnused();
    } catch (IOException e) {
      throw failure("remove unused files", e);
    }
  }

  @Override
  public String location() {
    return "in " + root;
  }

  @Override
  public void close() {
    stopRuns();
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException e) {
      // The JVM is exiting, and the hook finds nothing left to stop.
    }
  }

  private void stopRuns() {
    runs.values().forEach(LocalRun::askToStop);
    runs.values().forEach(LocalRun::close);
  }

  private LocalRun open(String name) {
    return runs.computeIfAbsent(
        name,
        key -> {
          DiskArchive archive = new DiskArchive(experiments.resolve(name));
          return new LocalRun(
              name,
              archive,
              study -> new ProcessLauncher(study, archive),
              () -> forget(name),
              Clock.SYSTEM);
        });
  }

  private void forget(String name) {
    runs.remove(name);
    clean();
  }

  /** Creating a folder is atomic, so two processes cannot claim one name. */
  private boolean claim(String name) {
    try {
      Files.createDirectory(experiments.resolve(name));
      return true;
    } catch (FileAlreadyExistsException e) {
      return false;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean exists(Path directory) {
    return Files.exists(directory.resolve(DiskArchive.EXPERIMENT));
  }

  private KatibException failure(String action, Exception e) {
    return new KatibException(
        "Cannot "
            + action
            + " "
            + location()
            + ": "
            + e
            + ". Check its free space and permissions, or pass another folder to local(Path).",
        e);
  }
}
