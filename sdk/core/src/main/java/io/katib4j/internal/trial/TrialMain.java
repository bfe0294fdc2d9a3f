package io.katib4j.internal.trial;

import static java.util.Objects.requireNonNull;

import io.katib4j.Objective;
import io.katib4j.internal.Current;
import io.katib4j.internal.channel.Assignment;
import java.io.ByteArrayInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The main class of a trial's JVM, on a laptop and in a pod. It asks its parent what to run. */
public final class TrialMain {
  private static final Current.Family FAMILY = new Current.Family(true);

  private TrialMain() {}

  public static void main(String[] args) {
    TrialProcess process = TrialProcess.start();
    String failure;
    try {
      TrialPlan plan = (TrialPlan) read(resource(TrialPlan.PLAN_RESOURCE));
      if (Boolean.getBoolean(TrialPlan.CHECK_PROPERTY)) {
        loadObjective();
        failure = null;
      } else {
        Assignment first = requireNonNull(process.next());
        failure =
            first.reused
                ? TrialLoop.work(process, first, next -> run(plan, next, process))
                : run(plan, first, process);
      }
    } catch (AttemptId.NotTaken e) {
      failure = String.valueOf(e.getMessage());
      process.abort(e.exit, failure);
    } catch (Throwable e) {
      failure = Failures.describe("Cannot load the objective from its bundle: ", e);
    }
    process.exit(failure);
  }

  private static @Nullable String run(TrialPlan plan, Assignment given, TrialProcess process)
      throws IOException, ReflectiveOperationException, InterruptedException {
    WorkerIdentity place = new WorkerIdentity(plan, given, process);
    if (!place.take()) {
      return null;
    }
    process.flushBeforeHalt(place.reporter());
    RunningTrial trial = place.trial();
    // Bound before the objective is loaded, since static initializers may report.
    if (!given.reused) {
      Current.bindProcess(place.reporter(), trial);
      return train(trial, plan, process);
    }
    // By thread, so that what an earlier trial started cannot report to this one.
    Current.Binding binding = Current.bindThread(place.reporter(), trial, FAMILY);
    try (place;
        binding) {
      return train(trial, plan, process);
    }
  }

  private static @Nullable String train(RunningTrial trial, TrialPlan plan, TrialProcess process)
      throws IOException, ReflectiveOperationException {
    Objective objective = loadObjective();
    Objective logged =
        each -> {
          long start = System.nanoTime();
          try {
            trial.runWrapped(objective);
          } catch (Throwable e) {
            if (!Failures.isStop(e) && !(e instanceof Failures.Told)) {
              e.printStackTrace(System.err);
            }
            throw e;
          } finally {
            process.objectiveTook(System.nanoTime() - start);
          }
        };
    return trial.run(logged, plan);
  }

  private static Objective loadObjective() throws IOException, ReflectiveOperationException {
    byte[] bytes = resource(TrialPlan.OBJECTIVE_RESOURCE);
    String seal = System.getenv(SealedObjective.VARIABLE);
    if (seal != null) {
      // On a cluster, the bundle has only what anybody may read.
      bytes = SealedObjective.open(Files.readAllBytes(Path.of(seal)), bytes);
    }
    return ((ShippedObjective) read(bytes)).install();
  }

  private static byte[] resource(String name) throws IOException {
    try (InputStream in = ClassLoader.getSystemResourceAsStream(name)) {
      if (in == null) {
        throw new FileNotFoundException(name);
      }
      return in.readAllBytes();
    }
  }

  /** From an array, since a DL4J network closes the stream that it is read from. */
  private static Object read(byte[] bytes) throws IOException, ClassNotFoundException {
    try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
      return in.readObject();
    }
  }
}
