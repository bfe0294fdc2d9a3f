package io.katib4j.tune.internal.host;

import io.katib4j.internal.Clock;
import io.katib4j.internal.Log;
import io.katib4j.internal.Names;
import io.katib4j.internal.Trees;
import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.trial.TrialMarks;
import io.katib4j.tune.TrialState;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.engine.EarlyStopper;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.local.Archive;
import io.katib4j.tune.internal.local.AttemptTracker;
import io.katib4j.tune.internal.local.DiskArchive;
import io.katib4j.tune.internal.porter.FileService;
import io.katib4j.tune.internal.spec.Study;
import io.katib4j.tune.internal.stored.StoredTrial;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The host of an experiment on Katib. Kubernetes starts the trials, so it learns of each attempt
 * from the attempt itself. All that it knows is in the store, from which the next pod goes on.
 */
public final class PodHost implements Host, AttemptPods {

  private static final Pattern NAME = Pattern.compile("[a-z0-9][-a-z0-9]{0,62}");

  /** The file that lists the trials which Katib's services have named, as they have come. */
  public static final String NAMES = "names.json";

  /** Those trials are numbered from here, beyond any number in a name of ours. */
  private static final int NAMED = 1_000_000_000;

  public final Study study;
  public final EarlyStopper stopper;
  private final Path store;
  private final DiskArchive archive;
  private final AttemptTracker tracker;
  private final ToIntFunction<String> numbers;
  private final boolean lasting;
  private final Map<String, HostedTrial> trials = new ConcurrentHashMap<>();
  private List<String> names;

  /**
   * Goes on from what is in the store, and shows its curves to the engine.
   *
   * @param numbers gives the number in a trial's name, or 0 if Katib has named it
   * @param lasting whether the store outlives this pod
   */
  public PodHost(
      Study study, EarlyStopper stopper, Path store, ToIntFunction<String> numbers, boolean lasting)
      throws IOException {
    this.study = study;
    this.stopper = stopper;
    this.archive = new DiskArchive(store);
    this.tracker = new AttemptTracker(study, archive, stopper, Clock.SYSTEM, /* remote= */ true);
    this.numbers = numbers;
    this.lasting = lasting;
    this.store = store;
    this.names = names(store.resolve(NAMES));
    for (Path folder : Trees.list(store.resolve("trials"))) {
      try {
        int named = Integer.parseInt(String.valueOf(folder.getFileName())) - NAMED;
        if (named >= 0 && named < names.size()) {
          // Its record has no parameters, since only Katib knows them.
          trial(names.get(named));
        } else {
          recover(StoredTrial.fromJson(Files.readString(folder.resolve("trial.json")), study));
        }
      } catch (IOException | NumberFormatException e) {
        Log.warn("Cannot read " + folder + ", so no trial is compared with it: " + e);
      }
    }
  }

  /** Reads {@link #NAMES}, which may be missing or empty. */
  public static List<String> names(Path file) throws IOException {
    return file.toFile().length() == 0
        ? List.of()
        : List.of(Json.MAPPER.readValue(file.toFile(), String[].class));
  }

  /** Returns the number of a trial that Katib has named, or 0 if it has not come. */
  public static int number(List<String> names, String trial) {
    return names.contains(trial) ? NAMED + names.indexOf(trial) : 0;
  }

  /** Returns each running trial's latest values of the tracked metrics, until it has returned. */
  public Map<String, Map<String, Double>> latest() {
    Map<String, Map<String, Double>> all = new TreeMap<>();
    for (String trial : trials.keySet()) {
      Map<String, Double> values = new HashMap<>(tracker.host.latest(trial));
      if (!values.isEmpty() && !values.containsKey(TrialMarks.STEP)) {
        values.keySet().retainAll(study.goal().tracked());
        all.put(trial, values);
      }
    }
    return all;
  }

  /** Returns the trials that our service has suggested, by number. */
  public List<TrialRecord> suggested() {
    return trials.values().stream()
        .map(HostedTrial::record)
        .filter(each -> !each.parameters().isEmpty())
        .sorted(Comparator.comparingInt(TrialRecord::number))
        .toList();
  }

  /** Stores a trial that our service suggests, or Katib's word on one that has left no record. */
  public void note(TrialRecord record) {
    try {
      trial(record.name()).note(record);
    } catch (IOException e) {
      Log.warn("Cannot store " + record.name() + ", which goes on all the same: " + e);
    }
  }

  /** Returns how many trials have ended for good, by their pods' own word. */
  public int settled() {
    return (int) trials.values().stream().filter(HostedTrial::isSettled).count();
  }

  @Override
  public Welcome begin(String trial, String id, int failures) throws IOException {
    requireName(trial);
    requireName(id);
    try {
      return trial(trial).begin(id, failures, lasting);
    } catch (IOException e) {
      throw PodFileService.refusal(e);
    }
  }

  @Override
  public Receipt send(Parcel parcel) throws IOException {
    HostedTrial trial = trials.get(parcel.trial);
    return trial == null || !trial.ids().contains(parcel.id)
        ? new Receipt(0, Word.STRANGER)
        : tracker.host.send(parcel);
  }

  @Override
  public String meet(String rendezvous, String notice) {
    return tracker.host.meet(rendezvous, notice);
  }

  @Override
  public TrialFiles files(FileService.Pass pass) throws IOException {
    return current(pass).files;
  }

  @Override
  public Path points(FileService.Pass pass) throws IOException {
    return archive.file(current(pass).record(), Archive.Source.OWN);
  }

  @Override
  public FileService.Heard tell(
      FileService.Pass pass, long offset, byte[] bytes, FileService.@Nullable Ending ending)
      throws IOException {
    requireWorker(pass);
    // One that was given up must not end its successor's work.
    HostedTrial trial =
        ending != null && ending.exit() == 0 && !pass.attempt().isEmpty()
            ? current(pass)
            : trial(pass.trial());
    return new FileService.Heard(trial.tell(pass, offset, bytes, ending), null, true);
  }

  /** Returns the caller's trial, if it is of the latest attempt. */
  private HostedTrial current(FileService.Pass pass) throws IOException {
    requireWorker(pass);
    HostedTrial trial = trial(pass.trial());
    if (trial.ids().isEmpty() && !lasting) {
      throw new IOException("This host has started anew, and waits for the attempt's next points");
    }
    if (!trial.isLatest(pass.attempt())) {
      throw new Wire.Refusal("this pod is not of the trial's latest attempt");
    }
    return trial;
  }

  private synchronized HostedTrial trial(String name) throws IOException {
    HostedTrial known = trials.get(name);
    if (known != null) {
      return known;
    }
    int number = numbers.applyAsInt(name);
    if (number == 0 && !names.contains(name)) {
      List<String> more = Stream.concat(names.stream(), Stream.of(name)).toList();
      Disk.writeAtomically(
          store.resolve(NAMES), out -> out.write(Json.MAPPER.writeValueAsBytes(more)));
      names = more;
    }
    return recover(
        TrialRecord.open(
            number == 0 ? number(names, name) : number, name, TrialState.PENDING, "", Map.of(), 0));
  }

  private HostedTrial recover(TrialRecord record) throws IOException {
    HostedTrial trial = new HostedTrial(study, archive, tracker, record);
    trials.put(record.name(), trial);
    trial.recover();
    return trial;
  }

  private void requireWorker(FileService.Pass pass) throws IOException {
    requireName(pass.trial());
    requireName(pass.pod());
    if (pass.rank() < 0 || pass.rank() >= study.resources().workers()) {
      throw new Wire.Refusal("no worker has the rank " + pass.rank());
    }
  }

  private static void requireName(String name) throws IOException {
    if (!NAME.matcher(name).matches()) {
      throw new Wire.Refusal("no trial or attempt can be called " + Names.quote(name));
    }
  }
}
