package io.katib4j.tune.internal.host;

import com.fasterxml.jackson.core.type.TypeReference;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.trial.Exits;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.porter.Depot;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a host keeps of one trial's pods, which may be gone by morning: their logs, and how each
 * ended.
 */
public final class TrialPods {
  /** The exit code after SIGKILL, which may end an eviction too. */
  private static final int KILLED = 137;

  private final Path folder;
  private final String trial;
  private List<Known> pods;

  TrialPods(Path folder, String trial) throws IOException {
    this.folder = folder;
    this.trial = trial;
    this.pods = read(folder.resolve(recordName(trial)));
  }

  public static String recordName(String trial) {
    return trial + ".pods";
  }

  /** Returns the name of the file with the logs of all of a rank's pods. */
  public static String logName(String trial, int rank) {
    return trial + "." + rank + ".txt";
  }

  /** Returns a record's pods, oldest first. One that is missing or empty has none. */
  public static List<Known> read(Path record) throws IOException {
    return record.toFile().length() == 0
        ? List.of()
        : Json.MAPPER.readValue(record.toFile(), new TypeReference<List<Known>>() {});
  }

  /** Returns the pod whose end explains a failed trial's, or null if none does. */
  public static @Nullable Known culprit(List<Known> pods, int workers) {
    List<Known> failed =
        pods.stream()
            .filter(
                pod ->
                    !pod.exited(0)
                        && !pod.exited(Exits.FOLLOWED)
                        && !pod.exited(Exits.NO_RETRY_LEFT))
            .toList();
    // A Job that has failed stops its other pods.
    return failed.stream()
        .skip(Math.max(0, failed.size() - workers))
        .reduce((one, later) -> later.exited(Exits.TERMINATED) ? one : later)
        .orElse(null);
  }

  /** Does as {@link Depot#tell}. */
  synchronized long tell(Depot.Pass pass, long offset, byte[] bytes, Depot.@Nullable Ending ending)
      throws IOException {
    Bytes log = Bytes.open(folder.resolve(logName(trial, pass.rank())));
    Known pod = pods.stream().filter(each -> each.id.equals(pass.pod())).findFirst().orElse(null);
    if (pod == null) {
      pod = new Known(pass.pod(), pass.rank(), log.size(), null);
      save(Stream.concat(pods.stream(), Stream.of(pod)).toList());
    }
    long held = log.size() - pod.logStart;
    boolean latest =
        pods.subList(pods.indexOf(pod) + 1, pods.size()).stream()
            .noneMatch(each -> each.rank == pass.rank());
    if (!latest || offset + bytes.length > Depot.LOG_BYTES) {
      held = offset + bytes.length;
    } else if (held >= offset && held < offset + bytes.length) {
      log.append(bytes, (int) (held - offset), (int) (offset + bytes.length - held));
      log.store();
      held = offset + bytes.length;
    }
    if (ending != null && held >= offset + bytes.length) {
      log.sync();
      Known ended = new Known(pod.id, pod.rank, pod.logStart, ending);
      save(pods.stream().map(each -> each.id.equals(ended.id) ? ended : each).toList());
    }
    return held;
  }

  /** Returns whether the last of a rank's pods to tell of its end had succeeded. */
  synchronized boolean hasSucceeded(int rank) {
    return pods.stream()
        .filter(each -> each.rank == rank && each.ending != null)
        .reduce((one, later) -> later)
        .filter(last -> last.exited(0))
        .isPresent();
  }

  /** Returns whether the latest pod has ended so that Kubernetes starts no other. */
  synchronized boolean hasFailed(boolean retryLeft) {
    Depot.Ending last = pods.isEmpty() ? null : pods.get(pods.size() - 1).ending;
    return last != null
        && (Set.of(Exits.NO_RETRY_LEFT, Exits.NO_RESTART_LEFT, Exits.NOT_STORED)
                .contains(last.exit())
            || (!retryLeft
                && !Set.of(0, Exits.FOLLOWED, Exits.TERMINATED, KILLED).contains(last.exit())));
  }

  private void save(List<Known> all) throws IOException {
    Disk.writeAtomically(
        folder.resolve(recordName(trial)), out -> out.write(Json.MAPPER.writeValueAsBytes(all)));
    pods = all;
  }

  /**
   * A pod as it is stored.
   *
   * @param logStart where its log starts in its rank's file
   * @param ending null if it runs, or was killed with no last word
   */
  public record Known(String id, int rank, long logStart, Depot.@Nullable Ending ending) {
    public boolean exited(int code) {
      return ending != null && ending.exit() == code;
    }
  }
}
