package io.katib4j.tune;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.ExperimentNotFoundException;
import io.katib4j.KatibException;
import io.katib4j.Objective;
import io.katib4j.internal.Checks;
import io.katib4j.internal.Clock;
import io.katib4j.internal.Names;
import io.katib4j.internal.Settings;
import io.katib4j.internal.program.Program;
import io.katib4j.tune.internal.Advice;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.Notices;
import io.katib4j.tune.internal.bundle.CommandRecord;
import io.katib4j.tune.internal.cluster.ClusterBackend;
import io.katib4j.tune.internal.local.InProcessBackend;
import io.katib4j.tune.internal.local.LocalBackend;
import io.katib4j.tune.internal.manifest.Manifest;
import io.katib4j.tune.internal.run.Backend;
import io.katib4j.tune.internal.run.Run;
import io.katib4j.tune.internal.search.CommandCheck;
import io.katib4j.tune.internal.spec.KatibRules;
import java.nio.file.Path;
import java.util.List;

/**
 * Runs experiments, and finds earlier ones. The same spec and objective work with every kind of
 * client. Safe for use from many threads.
 */
public final class KatibClient implements AutoCloseable {
  private final Backend backend;
  private volatile boolean closed;

  private KatibClient(Backend backend) {
    this.backend = backend;
  }

  /**
   * Runs each trial in a child JVM, and keeps experiments in the folder {@code KATIB4J_HOME}, or
   * else in {@code .katib4j} under the working directory.
   */
  public static KatibClient local() {
    return local(Disk.path(requireNonNullElse(Settings.get("KATIB4J_HOME"), ".katib4j")));
  }

  /** Runs each trial in a child JVM, and keeps experiments in {@code directory}. */
  public static KatibClient local(Path directory) {
    return new KatibClient(new LocalBackend(Disk.absolute(Checks.notNull("directory", directory))));
  }

  /**
   * Runs trials on threads, and keeps experiments in memory: for cheap objectives, debuggers and
   * unit tests. Nothing is serialized, and the spec's JVM settings do not apply.
   */
  public static KatibClient inProcess() {
    return new KatibClient(new InProcessBackend());
  }

  /**
   * Runs trials on threads, and keeps experiments in {@code directory} as {@link #local(Path)}
   * does. Other processes can watch and stop them. The objective is not stored, so a later program
   * goes on with {@link Experiment#resume(Objective)}.
   */
  public static KatibClient inProcess(Path directory) {
    return new KatibClient(
        new LocalBackend(
            Disk.absolute(Checks.notNull("directory", directory)), /* inProcess= */ true));
  }

  /**
   * Runs trials in the cluster and namespace of the current kubeconfig context, or in this pod's:
   * as Jobs on Katib where that is installed, and otherwise in a pool of worker pods.
   *
   * @throws KatibException if there is no cluster to log in to
   */
  public static KatibClient connect() {
    return connect(ClusterOptions.builder().build());
  }

  /** Like {@link #connect()}, with options for the login, the delivery of code and the pods. */
  public static KatibClient connect(ClusterOptions options) {
    Checks.notNull("options", options);
    return new KatibClient(new ClusterBackend(options.settings, options.way, Clock.SYSTEM));
  }

  /**
   * Starts an experiment and returns without waiting for it. If the spec's name is taken, the
   * experiment gets the next free one of {@code NAME-2}, {@code NAME-3} and so on, and the earlier
   * results stay as they are.
   *
   * @throws IllegalArgumentException if the objective cannot travel to a trial, or the algorithm
   *     does not run here
   * @throws KatibException if the experiment cannot be started
   */
  public Experiment tune(TuneSpec spec, Objective objective) {
    Checks.notNull("spec", spec);
    Checks.notNull("objective", objective);
    if (objective instanceof Program command) {
      CommandCheck.check(command, spec.study, spec.files.keySet());
    }
    Run run =
        backend().start(CommandRecord.of(spec.study, spec.files, objective), spec.files, objective);
    if (!run.name().equals(spec.name())) {
      Notices.say(
          "The name " + spec.name() + " is taken, so this experiment is " + run.name() + ".");
    }
    return new Experiment(run);
  }

  /**
   * Checks a YAML or JSON file that holds one Experiment, and submits it as it is: under its own
   * name, and in its own namespace if it has one.
   *
   * @throws IllegalArgumentException with every problem, if {@link Manifests#check} finds an error
   * @throws KatibException if this client is not from {@link #connect}, or the cluster refuses
   */
  public Experiment create(Path manifest) {
    return create(Manifest.read(Checks.notNull("manifest", manifest)));
  }

  /** Like {@link #create(Path)}, for the text of a manifest. */
  public Experiment create(String manifest) {
    return create(Manifest.read(Checks.notNull("manifest", manifest)));
  }

  private Experiment create(Manifest manifest) {
    return new Experiment(backend().create(manifest.toSubmit(), manifest.beside()));
  }

  /**
   * Returns an existing experiment, running or not, whoever made it.
   *
   * @throws ExperimentNotFoundException if there is none of that name
   */
  public Experiment get(String name) {
    return new Experiment(find(name));
  }

  /** Returns the names of all experiments, in alphabetical order. */
  public List<String> list() {
    return backend().list().stream().sorted().toList();
  }

  /**
   * Ends an experiment's trials, and deletes it with its results, logs and outputs. A local one may
   * be damaged or half stored.
   *
   * @throws ExperimentNotFoundException if there is none of that name
   * @throws io.katib4j.ExperimentLockedException if another process is running it locally
   */
  public void delete(String name) {
    if (!isName(name) || !backend().delete(name)) {
      throw missing(name);
    }
  }

  /**
   * Frees the space of jars, data and outputs that no experiment uses any more: on a cluster, in
   * the volume that they were uploaded to.
   */
  public void clean() {
    backend().clean();
  }

  /**
   * Releases threads and connections. Local trials are ended, and their experiment can be resumed
   * later. Experiments on a cluster run on.
   */
  @Override
  public void close() {
    closed = true;
    backend.close();
  }

  Run find(String name) {
    Run run = isName(name) ? backend().find(name) : null;
    if (run == null) {
      throw missing(name);
    }
    return run;
  }

  private static boolean isName(String name) {
    return KatibRules.name(Checks.notNull("name", name)).isEmpty();
  }

  private KatibException missing(String name) {
    return new ExperimentNotFoundException(
        "There is no experiment "
            + Names.quote(name)
            + " "
            + backend.location()
            + "."
            + Names.suggestion(name, list())
            + " "
            + Advice.LIST
            + " shows those that exist.");
  }

  Backend backend() {
    if (closed) {
      throw Backend.closedClient();
    }
    return backend;
  }
}
