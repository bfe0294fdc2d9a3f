package io.katib4j.tune.internal.local;

import io.katib4j.Objective;
import io.katib4j.tune.internal.run.Backend;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.search.Searcher;
import io.katib4j.tune.internal.spec.Study;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Trials on threads, and experiments on the heap. */
public final class InProcessBackend implements Backend {
  private final Map<String, LocalRun> runs = new ConcurrentHashMap<>();

  @Override
  public synchronized Run start(Study study, Map<String, Path> files, Objective objective) {
    Searcher.checkLocal(study);
    String name = study.claimName(candidate -> !runs.containsKey(candidate));
    MemoryArchive archive = new MemoryArchive(study.withName(name));
    LocalRun run =
        new LocalRun(
            name,
            archive,
            each -> new ThreadLauncher(each, files, objective, archive),
            () -> runs.remove(name));
    runs.put(name, run);
    run.resume();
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
    runs.values().forEach(LocalRun::close);
  }
}
