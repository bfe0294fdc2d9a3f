package io.katib4j.internal.trial;

import static java.util.Objects.requireNonNull;

import io.katib4j.Objective;
import io.katib4j.internal.Current;
import java.io.ByteArrayInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.net.JarURLConnection;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The main class of a trial's JVM, on a laptop and in a pod. Its arguments are the parameters'
 * values; the rest comes from the bundle and the environment.
 */
public final class TrialMain {
  private static final Current.Family FAMILY = new Current.Family(true);

  private TrialMain() {}

  public static void main(String[] args) {
    TrialProcess process = TrialProcess.start();
    String failure;
    try {
      TrialPlan plan = (TrialPlan) read(resource(TrialPlan.PLAN_RESOURCE));
      if (Boolean.getBoolean(TrialPlan.CHECK_PROPERTY)) {
        loadObjective(plan);
        failure = null;
      } else {
        failure =
            System.getenv(TrialPlan.REUSE_VARIABLE) == null
                ? run(plan, new Assignment(System.getenv(), List.of(args)), process, false)
                : Shifts.work(process, next -> run(plan, next, process, true));
      }
    } catch (Place.NotTaken e) {
      failure = String.valueOf(e.getMessage());
      process.abort(e.exit, failure);
    } catch (Throwable e) {
      failure = Failures.describe("Cannot load the objective from its bundle: ", e);
    }
    process.exit(failure);
  }

  private static @Nullable String run(
      TrialPlan plan, Assignment given, TrialProcess process, boolean reused)
      throws IOException, ReflectiveOperationException, URISyntaxException, InterruptedException {
    Place place = new Place(plan, given, process);
    if (!place.take()) {
      return null;
    }
    process.flushBeforeHalt(place.reporter());
    RunningTrial trial =
        place.trial(reused ? Path.of(given.required(TrialPlan.BUNDLE_VARIABLE)) : bundle());
    // Bound before the objective is loaded, since static initializers may report.
    if (!reused) {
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
    Objective objective = loadObjective(plan);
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

  private static Objective loadObjective(TrialPlan plan)
      throws IOException, ReflectiveOperationException {
    byte[] bytes = resource(TrialPlan.OBJECTIVE_RESOURCE);
    if (!plan.declared.isEmpty()) {
      // On Katib, the bundle has only what anybody may read.
      String seal = requireNonNull(System.getenv(Seal.VARIABLE), Seal.VARIABLE);
      bytes = Seal.open(Files.readAllBytes(Path.of(seal)), bytes);
    }
    return ((ShippedObjective) read(bytes)).install();
  }

  /** Returns the folder of the launcher jar, which is the whole class path of this JVM. */
  private static Path bundle() throws URISyntaxException, IOException {
    URL plan = requireNonNull(ClassLoader.getSystemResource(TrialPlan.PLAN_RESOURCE));
    URL launcher = ((JarURLConnection) plan.openConnection()).getJarFileURL();
    return requireNonNull(Path.of(launcher.toURI()).getParent());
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
