package io.katib4j.tune.internal.local;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.internal.Threads;
import io.katib4j.internal.Trees;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.Advice;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.bundle.Bundler;
import io.katib4j.tune.internal.bundle.Migration;
import io.katib4j.tune.internal.run.Backend;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.spec.Study;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/** Experiments in a folder, with trials in child JVMs or on threads. */
public final class LocalBackend implements Backend {
  private final Path root;
  private final boolean inProcess;
  private final Path experiments;
  private final BlobStore blobs;
  private final Map<String, LocalRun> runs = new ConcurrentHashMap<>();

  /** The launchers that are known to have this JVM's Katib4j. */
  private final Set<String> current = ConcurrentHashMap.newKeySet();

  /** Shared by those who store an experiment, so that closing can wait for them to tidy up. */
  private final ReadWriteLock storing = new ReentrantReadWriteLock();

  private volatile boolean closed;
  private final Thread hook = new Thread(this::stopRuns, "katib4j-stop-trials");

  public LocalBackend(Path root) {
    this(root, false);
  }

  /** With {@code inProcess}, the experiments that it starts run on threads. */
  public LocalBackend(Path root, boolean inProcess) {
    this.inProcess = inProcess;
    this.root = root;
    this.experiments = root.resolve("experiments");
    this.blobs = new BlobStore(root.resolve("blobs"));
    // In a JVM that is exiting, nothing would end its trials.
    this.closed = !Threads.atExit(hook);
  }

  @Override
  public Run start(Study study, Map<String, Path> files, Objective objective) {
    Algorithms.requireOurs(study);
    try (Bundle bundle =
        inProcess
            ? null
            : Bundler.build(study, ProcessLauncher.codecs(study), files, objective, null)) {
      storing.readLock().lock();
      try {
        return store(study, files, objective, bundle);
      } finally {
        storing.readLock().unlock();
      }
    } catch (IOException | UncheckedIOException e) {
      throw failure("store the experiment " + study.name(), e);
    }
  }

  private Run store(
      Study study, Map<String, Path> files, Objective objective, @Nullable Bundle bundle)
      throws IOException {
    requireOpen();
    if (!Files.exists(root)) {
      Files.writeString(Files.createDirectories(root).resolve(".gitignore"), "*\n");
    }
    Files.createDirectories(experiments);
    List<Closeable> claimed = new ArrayList<>();
    String name = study.claimName(candidate -> claim(candidate, claimed));
    Path directory = experiments.resolve(name);
    Closeable held = claimed.get(0);
    try {
      DiskArchive archive = new DiskArchive(directory);
      if (bundle == null) {
        archive.createInProcess(study.withName(name), files);
      } else {
        archive.create(
            study.withName(name), blobs.materialize(bundle, archive.bundle(), this::requireOpen));
        current.add(launcherStamp(archive));
      }
    } catch (IOException | RuntimeException | Error e) {
      Folders.remove(directory, held);
      blobs.removeUnused();
      throw e;
    }
    held.close();
    try {
      LocalRun run = open(name);
      if (bundle == null) {
        run.use(objective);
      }
      run.resume();
      return run;
    } catch (RuntimeException e) {
      // Unless another client has started it meanwhile, a refused call leaves nothing.
      Closeable again = new ExperimentLock(directory.resolve(Folders.LOCK)).tryAcquire();
      if (again != null) {
        Folders.remove(directory, again);
        blobs.removeUnused();
      }
      throw e;
    }
  }

  @Override
  public boolean delete(String name) {
    Path directory = experiments.resolve(name);
    if (!Files.exists(directory.resolve(Folders.EXPERIMENT))
        && !Files.exists(directory.resolve(Folders.LOCK))
        && !Files.exists(directory.resolve(Folders.BUNDLE))) {
      return false;
    }
    open(name).delete();
    return true;
  }

  @Override
  public @Nullable Run find(String name) {
    if (!Folders.exists(experiments.resolve(name))) {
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
      return Trees.list(experiments).stream()
          .filter(each -> Folders.exists(each) && !Folders.isTrash(each))
          .map(path -> path.getFileName().toString())
          .toList();
    } catch (IOException e) {
      throw failure("list the experiments", e);
    }
  }

  @Override
  public void clean() {
    try {
      for (Path directory : Trees.list(experiments)) {
        Folders.sweep(directory);
      }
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
    Threads.notAtExit(hook);
  }

  private void stopRuns() {
    synchronized (this) {
      closed = true;
    }
    runs.values().forEach(LocalRun::askToStop);
    try {
      if (storing.writeLock().tryLock(10, SECONDS)) {
        storing.writeLock().unlock();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    runs.values().forEach(LocalRun::close);
  }

  private void requireOpen() {
    if (closed) {
      throw Backend.closedClient();
    }
  }

  /** Returns the experiment that has this name now. */
  private synchronized LocalRun open(String name) {
    requireOpen();
    LocalRun known = runs.get(name);
    if (known != null && !known.isGone()) {
      return known;
    }
    if (known != null) {
      known.askToStop();
    }
    try {
      DiskArchive archive = new DiskArchive(experiments.resolve(name));
      LocalRun run =
          new LocalRun(
              name,
              archive,
              archive.isInProcess()
                  ? new OwnCode(archive)
                  : (study, host) -> {
                    migrate(archive, study);
                    return new ProcessLauncher(study, archive, host);
                  },
              () -> forget(name),
              Clock.SYSTEM);
      runs.put(name, run);
      return run;
    } catch (IOException e) {
      throw failure("open the experiment " + name, e);
    }
  }

  /** Brings a locked experiment's bundle to the Katib4j that will drive its trials. */
  private void migrate(DiskArchive archive, Study study) throws IOException {
    Path bundle = archive.bundle();
    if (!Files.exists(bundle.resolve(TrialPlan.LAUNCHER))
        || current.contains(launcherStamp(archive))) {
      return;
    }
    // A folder with no id is known by its bundle's time, which is about to change.
    Path directory = experiments.resolve(study.name());
    Folders.identify(directory, Folders.identity(directory));
    try {
      Migration.apply(bundle, study, ProcessLauncher.codecs(study));
    } catch (IOException e) {
      throw new Archive.Broken(
          "its code in "
              + bundle
              + " cannot be moved to this release of Katib4j ("
              + e
              + "). Nothing was changed. Restore or add what is missing, or start a new"
              + " experiment.");
    }
    current.add(launcherStamp(archive));
  }

  private static String launcherStamp(DiskArchive archive) throws IOException {
    Path launcher = archive.bundle().resolve(TrialPlan.LAUNCHER);
    return launcher + " " + Disk.stamp(launcher);
  }

  private void forget(String name) {
    runs.computeIfPresent(name, (key, run) -> run.isGone() ? null : run);
    try {
      blobs.removeUnused();
    } catch (IOException e) {
      Log.warn("Cannot remove unused files " + location() + ": " + e + ". Call clean().");
    }
  }

  private boolean claim(String name, List<Closeable> claimed) {
    try {
      Closeable held = Folders.claim(experiments.resolve(name));
      return held != null && claimed.add(held);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private KatibException failure(String action, Exception e) {
    return new KatibException(
        "Cannot "
            + action
            + " "
            + location()
            + ": "
            + e
            + ". Check its free space and permissions, or pass another folder to "
            + Advice.HOME
            + ".",
        e);
  }
}
