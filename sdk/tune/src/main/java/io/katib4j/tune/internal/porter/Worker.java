package io.katib4j.tune.internal.porter;

import static java.util.Objects.requireNonNullElse;

import io.katib4j.internal.Trees;
import io.katib4j.internal.channel.Assignment;
import io.katib4j.internal.trial.ExitCodes;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.Disk;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A pod of a pool. It fetches the bundle once, and then runs the driver's tasks until there will be
 * no more. Its container may be killed at any time, and goes on from the files in the pod's folder.
 */
final class Worker {
  /** What outlasts a trial there. */
  private static final Set<String> LASTING = Set.of("bundle", "classes", "found", "killed");

  /** JavaCPP's unpacked natives, which every trial would unpack again. */
  private static final String NATIVES = ".javacpp";

  /** Java cannot reap the orphans that it adopts. A new container is rid of them. */
  private static final int MOST_ZOMBIES = 500;

  private static final String KILLED =
      "The trial was OOMKilled: it used more than its pod's memory limit. Give it more with"
          + " memory(...), or use less.";

  private final Porter pod;
  private final boolean reuse = System.getenv(TrialPlan.REUSE_VARIABLE) != null;
  private final String boot = Files.readString(Path.of("/proc/sys/kernel/random/boot_id"));
  private final SharedClasses sharedClasses;
  private final Path deaths;

  /** What the temporary folders held before any trial, such as the user's mounts. */
  private final Set<String> found;

  /** The options and variables of the latest JVM. */
  private List<Object> shape = List.of();

  private int tasks;

  Worker(Porter pod) throws IOException {
    this.pod = pod;
    this.sharedClasses =
        new SharedClasses(pod.launcher, pod.work.resolve("classes"), SharedClasses.LEAST_ROOM);
    this.deaths = Files.createDirectories(pod.work.resolve("killed"));
    Path list = pod.work.resolve("found");
    if (!Files.exists(list)) {
      byte[] names = String.join("\0", scratch()).getBytes(StandardCharsets.UTF_8);
      Disk.writeAtomically(list, out -> out.write(names));
    }
    this.found = Set.copyOf(List.of(Files.readString(list).split("\0", -1)));
  }

  /** Returns the code to exit with. After any but 0, Kubernetes starts another worker. */
  int work() throws IOException, InterruptedException {
    pod.fetchBundle();
    FileService.Turn[] turn = {new FileService.Turn(null, false)};
    while (!turn[0].over() && !pod.patience.isHurried() && !isHaunted()) {
      pod.owes = true;
      pod.patience.until(
          "ask for a trial",
          HostRetries.LONG,
          () ->
              turn[0] =
                  pod.patience.isHurried()
                      ? new FileService.Turn(null, false)
                      : pod.words.next(pod.name));
      FileService.Task task = turn[0].task();
      if (task != null) {
        boolean succeeded = carry(task).exit() == 0;
        pod.owes = false;
        // Between trials, since beside one it could pass the pod's memory limit.
        sharedClasses.ended(tasks++, succeeded && !pod.patience.isHurried());
        sharedClasses.awaitMaker(SharedClasses.MOST_SECONDS);
      }
    }
    Optional.ofNullable(pod.jvm).ifPresent(Supervisor::close);
    return turn[0].over() ? 0 : ExitCodes.TERMINATED;
  }

  private FileService.Ending carry(FileService.Task task) throws IOException, InterruptedException {
    Assignment given = pod.assignment(task.trial(), task.arguments());
    given.rank = task.rank();
    given.attempt = task.attempt();
    given.repeat = task.repeat();
    given.rendezvous = task.trial() + "-" + task.attempt();
    given.reused = reuse;
    Path note = pod.work.resolve("task-" + given.rendezvous + "-" + task.rank());
    FileService.Ending ending = recall(note);
    if (ending == null) {
      for (Path each : Trees.list(pod.work)) {
        if (!LASTING.contains(String.valueOf(each.getFileName()))) {
          Trees.delete(each);
        }
      }
      // Kubernetes waits ever longer to restart a container, and at last longer than a lease. A
      // death that came too late to tell must not be repeated until the trial is given up.
      FileService.Ending untold = recall(death(given));
      ending = untold != null && untold.exit() == ExitCodes.FAILED ? untold : null;
    }
    PodAttempt podAttempt = pod.take(given);
    if (ending == null) {
      String kills = oomKills();
      try {
        ending = run(podAttempt, given, note, task.toCome());
      } catch (IOException e) {
        ending = pod.failure(e);
      }
      if (ending.exit() != 0 && ending.exit() != ExitCodes.FOLLOWED) {
        String reason = (kills.equals(oomKills()) ? "" : KILLED + "\n") + ending.reason();
        boolean blameless =
            pod.patience.isHurried() || (pod.jvm != null && pod.jvm.mayHaveInherited(reason));
        ending =
            new FileService.Ending(blameless ? ExitCodes.TERMINATED : ExitCodes.FAILED, reason);
      }
      keep(note, "", ending);
    }
    Files.deleteIfExists(death(given));
    return podAttempt.tell(podAttempt.sendResults(ending));
  }

  private FileService.Ending run(PodAttempt podAttempt, Assignment given, Path note, int toCome)
      throws IOException, InterruptedException {
    pod.fetchBundle();
    if (given.attempt > 1) {
      pod.patience.until(Relay.RESTORE, HostRetries.LONG, podAttempt::restore);
    }
    ProcessBuilder command = pod.command();
    boolean tuned = Templates.fill(command, given.arguments);
    List<Object> wanted =
        List.of(List.copyOf(command.command()), Map.copyOf(command.environment()));
    Supervisor ready = pod.jvm;
    // A later attempt gets a new JVM, so that what earlier trials leaked cannot fail it again.
    if (ready == null || !ready.isReady() || given.attempt > 1 || !wanted.equals(shape)) {
      Optional.ofNullable(ready).ifPresent(Supervisor::close);
      ready = null;
      shape = wanted;
      Porter.killAll();
      for (String each : scratch()) {
        if (!found.contains(each) && !Path.of(each).endsWith(NATIVES)) {
          Trees.delete(Path.of(each));
        }
      }
      // An archive of classes suits one set of options, and would favour its trials.
      if (!reuse && !tuned) {
        sharedClasses.addTo(command, tasks, toCome);
      }
    }
    // For want of memory the kernel may kill the whole container, which then has no word.
    FileService.Ending killed =
        new FileService.Ending(ready == null ? ExitCodes.FAILED : ExitCodes.TERMINATED, KILLED);
    keep(note, boot, killed);
    if (ready == null) {
      keep(death(given), boot, killed);
    }
    return podAttempt.run(ready, command);
  }

  /** Returns a note that is left only if the container dies, and outlasts other trials. */
  private Path death(Assignment given) {
    return deaths.resolve(given.trial);
  }

  /** Notes how the task has ended, or how it has if this container dies before the node does. */
  private static void keep(Path note, String boot, FileService.Ending ending) throws IOException {
    String line = ending.exit() + "\0" + boot + "\0" + ending.reason().replace('\0', ' ') + "\0";
    Files.write(
        note,
        line.getBytes(StandardCharsets.UTF_8),
        StandardOpenOption.CREATE,
        StandardOpenOption.APPEND);
  }

  /** Returns the ending of a task that this pod has started before, or null. */
  private FileService.@Nullable Ending recall(Path note) throws IOException {
    if (!Files.exists(note)) {
      return null;
    }
    String[] parts = new String(Files.readAllBytes(note), StandardCharsets.UTF_8).split("\0", -1);
    int last = (parts.length - 1) / 3 * 3 - 3;
    return last >= 0 && (parts[last + 1].isEmpty() || parts[last + 1].equals(boot))
        ? new FileService.Ending(Integer.parseInt(parts[last]), parts[last + 2])
        : new FileService.Ending(ExitCodes.TERMINATED, "The trial's node was restarted.");
  }

  /** Returns the count of processes that the kernel has killed here for memory, as it words it. */
  private static String oomKills() throws IOException {
    for (String file : List.of("memory.events", "memory/memory.oom_control")) {
      Path counts = Path.of("/sys/fs/cgroup", file);
      if (Files.isReadable(counts)) {
        return Files.readAllLines(counts).stream()
            .filter(line -> line.startsWith("oom_kill "))
            .findAny()
            .orElse("");
      }
    }
    return "";
  }

  private boolean isHaunted() {
    return (pod.jvm == null || !pod.jvm.isReady())
        && ProcessHandle.current().children().count() > MOST_ZOMBIES;
  }

  /** Returns all that is in the temporary folders. */
  private static List<String> scratch() throws IOException {
    List<String> all = new ArrayList<>();
    for (String folder :
        requireNonNullElse(System.getenv(Porter.SCRATCH_VARIABLE), "").split(":", -1)) {
      if (!folder.isEmpty()) {
        Trees.list(Path.of(folder)).forEach(each -> all.add(each.toString()));
      }
    }
    return all;
  }
}
