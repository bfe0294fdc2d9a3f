package io.katib4j.tune.internal.local;

import io.katib4j.Objective;
import io.katib4j.internal.Clock;
import io.katib4j.tune.internal.run.Backend;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.search.Algorithms;
import io.katib4j.tune.internal.spec.Study;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Trials on threads, and experiments on the heap. */
public final class InProcessBackend implements Backend {
  private final Map<String, LocalRun> runs = new ConcurrentHashMap<>();
  private final Clock clock;
  private boolean closed;

  public InProcessBackend() {
    this(Clock.SYSTEM);
  }

  public InProcessBackend(Clock clock) {
    this.clock = clock;
  }

  @Override
  public synchronized Run start(Study study, Map<String, Path> files, Objective objective) {
    if (closed) {
      throw Backend.closedClient();
    }
    Algorithms.requireOurs(study);
    String name = study.claimName(candidate -> !runs.containsKey(candidate));
    MemoryArchive archive = new MemoryArchive(study.withName(name));
    AbandonedThreads abandoned = new AbandonedThreads(clock);
    LocalRun run =
        new LocalRun(
            name,
            archive,
            (each, host) -> new ThreadLauncher(each, files, objective, archive, host, abandoned),
            () -> runs.remove(name),
            clock);
    run.resume();
    runs.put(name, run);
    return run;
  }

  @Override
  public @Nullable Run find(String name) {
    return runs.get(name);
  }

  @Override
  public List<String> list() {
    return List.copyOf(runs.keySet());
  }

  @Override
  public void clean() {
    // It stores nothing that outlives an experiment.
  }

  @Override
  public String location() {
    return "in this client's memory";
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    runs.values().forEach(LocalRun::close);
  }
}
