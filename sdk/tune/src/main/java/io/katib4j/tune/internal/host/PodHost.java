package io.katib4j.tune.internal.host;

import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.internal.Trees;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.trial.Exits;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.engine.Attempts;
import io.katib4j.tune.internal.engine.Referee;
import io.katib4j.tune.internal.local.TrialHost;
import io.katib4j.tune.internal.porter.Depot;
import io.katib4j.tune.internal.spec.Limits;
import io.katib4j.tune.internal.spec.Study;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The host in an experiment's pod. Kubernetes starts the trials, so it learns of each attempt from
 * the attempt itself. All that it knows is in a folder, from which the next pod goes on.
 */
public final class PodHost implements Host, Attendance {
  private static final Pattern NAME = Pattern.compile("[a-z0-9][-a-z0-9]{0,62}");
  private static final String ROLL = ".attempts";

  private final Limits limits;
  private final int workers;
  private final boolean lasting;
  private final Map<String, TrialFiles> files = new ConcurrentHashMap<>();
  private final Map<String, TrialPods> pods = new HashMap<>();
  private final Path folder;
  private final TrialHost seats;
  private final Map<String, Roll> rolls = new ConcurrentHashMap<>();

  /**
   * Goes on from what is in {@code folder}, and shows all its curves to the engine.
   *
   * @param lasting whether the folder outlives this pod
   */
  public PodHost(Study study, Referee referee, Path folder, boolean lasting) throws IOException {
    this.limits = study.limits();
    this.workers = study.resources().workers();
    this.lasting = lasting;
    this.folder = Files.createDirectories(folder);
    this.seats = new TrialHost(referee, /* acknowledgesHeap= */ false);
    for (Path file : Trees.list(folder)) {
      String name = String.valueOf(file.getFileName());
      if (name.endsWith(ROLL)) {
        String trial = name.substring(0, name.length() - ROLL.length());
        try {
          recover(trial, Json.MAPPER.readValue(file.toFile(), Roll.class));
        } catch (IOException e) {
          Log.warn(
              "Cannot read the points of " + trial + ", so no trial is compared with it: " + e);
        }
      }
    }
  }

  /** Returns the name of the host's copy of a trial's log. */
  public static String logName(String trial) {
    return trial + ".log";
  }

  /** Returns each trial's latest value of these metrics, until it has returned. */
  public Map<String, Map<String, Double>> latest(List<String> metrics) {
    Map<String, Map<String, Double>> all = new TreeMap<>();
    for (String trial : rolls.keySet()) {
      Map<String, Double> values = new HashMap<>(seats.latest(trial));
      if (!values.containsKey(TrialMarks.STEP)) {
        values.keySet().retainAll(metrics);
        all.put(trial, values);
      }
    }
    return all;
  }

  @Override
  public synchronized Welcome begin(String trial, String id, int failures) throws IOException {
    requireName(trial);
    requireName(id);
    Roll roll = rolls.getOrDefault(trial, new Roll(List.of(), 0, 0, -1));
    if (!roll.ids.contains(id)) {
      // A Job that does not count its pods' failures makes every restart look like one.
      boolean failed = failures == UNKNOWN ? !roll.ids.isEmpty() : failures > roll.podFailures;
      Attempts attempts = roll.attempts().after(failed);
      if (failures != UNKNOWN && !attempts.isAllowed(limits)) {
        return new Welcome(
            attempts.started(),
            false,
            Exits.NO_RETRY_LEFT,
            "The trial failed, and has no retry left.");
      }
      if (attempts.isRestless()) {
        return new Welcome(attempts.started(), false, Exits.NO_RESTART_LEFT, Attempts.RESTLESS);
      }
      roll =
          new Roll(
              Stream.concat(roll.ids.stream(), Stream.of(id)).toList(),
              attempts.failed(),
              failures,
              -1);
      seats.dismiss(trial);
      // A Trial that is deleted comes back under its name, and starts from nothing too.
      boolean clean = failed || pods(trial).hasSucceeded(0);
      TrialFiles kept = files(trial);
      try {
        synchronized (kept) {
          if (clean) {
            kept.clear();
            Files.deleteIfExists(log(trial));
          } else {
            kept.prepare();
          }
          save(trial, roll);
        }
      } catch (IOException e) {
        throw PodDepot.refusal(e);
      }
      admit(trial, roll);
    }
    return new Welcome(roll.ids.indexOf(id) + 1, lasting && roll.ids.size() == 1, 0, "");
  }

  @Override
  public Receipt send(Parcel parcel) throws IOException {
    Roll roll = rolls.get(parcel.trial);
    return roll == null || !roll.ids.contains(parcel.id)
        ? new Receipt(0, Word.STRANGER)
        : seats.send(parcel);
  }

  @Override
  public String meet(String meeting, String notice) {
    return seats.meet(meeting, notice);
  }

  /** Returns how many trials have ended for good, by their pods' own word. */
  public int settled() throws IOException {
    int settled = 0;
    for (Map.Entry<String, Roll> each : rolls.entrySet()) {
      boolean retryLeft = each.getValue().attempts().after(true).isAllowed(limits);
      settled += hasSucceeded(each.getKey()) || pods(each.getKey()).hasFailed(retryLeft) ? 1 : 0;
    }
    return settled;
  }

  /** Returns a trial's files, if the caller is of its latest attempt. */
  @Override
  public TrialFiles files(Depot.Pass pass) throws IOException {
    requireWorker(pass);
    Roll roll = rolls.get(pass.trial());
    if (roll == null && !lasting) {
      throw new IOException("This host has started anew, and waits for the attempt's next points");
    }
    if (roll == null || !roll.ids.get(roll.ids.size() - 1).equals(pass.attempt())) {
      throw new Wire.Refusal("this pod is not of the trial's latest attempt");
    }
    return files(pass.trial());
  }

  /** Returns its point log, on the same terms. */
  @Override
  public Path points(Depot.Pass pass) throws IOException {
    files(pass);
    return log(pass.trial());
  }

  @Override
  public Depot.Heard tell(Depot.Pass pass, long offset, byte[] bytes, Depot.@Nullable Ending ending)
      throws IOException {
    requireWorker(pass);
    TrialPods known = pods(pass.trial());
    boolean succeeded = ending != null && ending.exit() == 0;
    if (succeeded && pass.attempt().isEmpty() && !known.hasSucceeded(pass.rank())) {
      throw new Wire.Refusal(
          "the workers had finished, but the pod of rank "
              + pass.rank()
              + " was lost before its output was stored. Run the trial again");
    }
    if (succeeded && !pass.attempt().isEmpty()) {
      // One that was given up must not end its successor's work.
      files(pass);
    }
    long held = known.tell(pass, offset, bytes, ending);
    if (succeeded) {
      releaseIfDone(pass.trial());
    }
    return new Depot.Heard(held, null, true);
  }

  /** Frees the claim of what only another attempt would need, once all workers have succeeded. */
  void releaseIfDone(String trial) throws IOException {
    if (hasSucceeded(trial)) {
      files(trial).release();
    }
  }

  private boolean hasSucceeded(String trial) throws IOException {
    return IntStream.range(0, workers).allMatch(pods(trial)::hasSucceeded);
  }

  private TrialFiles files(String trial) {
    return files.computeIfAbsent(trial, name -> new TrialFiles(folder, name));
  }

  private TrialPods pods(String trial) throws IOException {
    synchronized (pods) {
      TrialPods known = pods.get(trial);
      if (known == null) {
        known = new TrialPods(folder, trial);
        pods.put(trial, known);
      }
      return known;
    }
  }

  private void requireWorker(Depot.Pass pass) throws IOException {
    requireName(pass.trial());
    requireName(pass.pod());
    if (pass.rank() < 0 || pass.rank() >= workers) {
      throw new Wire.Refusal("no worker has the rank " + pass.rank());
    }
  }

  private static void requireName(String name) throws IOException {
    if (!NAME.matcher(name).matches()) {
      throw new Wire.Refusal("no trial or attempt can be called " + Names.quote(name));
    }
  }

  private void recover(String trial, Roll roll) throws IOException {
    rolls.put(trial, roll);
    admit(trial, roll);
    files(trial).dropHalves();
    seats.recover(trial, roll.edition, Bytes.open(log(trial)));
  }

  private void admit(String trial, Roll roll) {
    seats.admit(
        trial,
        roll.ids.get(roll.ids.size() - 1),
        edition -> {
          // Emptied first, so that the roll never names an edition that the log is not of.
          Files.write(log(trial), new byte[0]);
          save(trial, new Roll(roll.ids, roll.failed, roll.podFailures, edition));
          return Bytes.open(log(trial));
        });
  }

  private void save(String trial, Roll roll) throws IOException {
    Disk.writeAtomically(
        folder.resolve(trial + ROLL), out -> out.write(Json.MAPPER.writeValueAsBytes(roll)));
    rolls.put(trial, roll);
  }

  private Path log(String trial) {
    return folder.resolve(logName(trial));
  }

  /**
   * A trial's attempts, as they are stored.
   *
   * @param podFailures its Job's count of failed pods when the latest began
   * @param edition that of the latest's log, or -1 if it has sent none
   */
  record Roll(List<String> ids, int failed, int podFailures, int edition) {
    Attempts attempts() {
      return new Attempts(ids.size(), failed);
    }
  }
}
