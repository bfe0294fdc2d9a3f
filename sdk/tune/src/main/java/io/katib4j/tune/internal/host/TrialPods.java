package io.katib4j.tune.internal.host;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.type.TypeReference;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.log.Bytes;
import io.katib4j.internal.trial.ExitCodes;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.Json;
import io.katib4j.tune.internal.porter.FileService;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a host keeps of one trial's pods, which may be gone by morning: their logs, and how each
 * ended.
 */
public final class TrialPods {
  /** The exit code after SIGKILL, which may end an eviction too. */
  private static final int KILLED = 137;

  public static final String FILE = "pods.json";

  private final Path folder;
  private final int workers;
  private List<Known> pods;

  TrialPods(Path folder, int workers) throws IOException {
    this.folder = folder;
    this.workers = workers;
    this.pods = read(folder.resolve(FILE));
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
                        && !pod.exited(ExitCodes.FOLLOWED)
                        && !pod.exited(ExitCodes.NO_RETRY_LEFT))
            .toList();
    // A Job that has failed stops its other pods.
    return failed.stream()
        .skip(Math.max(0, failed.size() - workers))
        .reduce((one, later) -> later.exited(ExitCodes.TERMINATED) ? one : later)
        .orElse(null);
  }

  @Nullable Known culprit() {
    return culprit(pods, workers);
  }

  /** Does as {@link FileService#tell}, where the logs of all of the rank's pods go to one file. */
  long tell(
      FileService.Pass pass,
      Path printed,
      long offset,
      byte[] bytes,
      FileService.@Nullable Ending ending)
      throws IOException {
    if (ending != null
        && ending.exit() == 0
        && pass.attempt().isEmpty()
        && !hasSucceeded(pass.rank())) {
      throw new Wire.Refusal(
          "the workers had finished, but the pod of rank "
              + pass.rank()
              + " was lost before its output was stored. Run the trial again");
    }
    Bytes log = Bytes.open(printed);
    Known pod = pods.stream().filter(each -> each.id.equals(pass.pod())).findFirst().orElse(null);
    if (pod == null) {
      pod = new Known(pass.pod(), pass.rank(), log.size(), null);
      save(Stream.concat(pods.stream(), Stream.of(pod)).toList());
    }
    long held = log.size() - pod.logStart;
    if (!pod.equals(latest(pass.rank())) || offset + bytes.length > FileService.LOG_BYTES) {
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
  boolean hasSucceeded(int rank) {
    return pods.stream()
        .filter(each -> each.rank == rank && each.ending != null)
        .reduce((one, later) -> later)
        .filter(last -> last.exited(0))
        .isPresent();
  }

  boolean hasSucceeded() {
    return IntStream.range(0, workers)
        .allMatch(rank -> hasSucceeded(rank) && latest(rank).ending != null);
  }

  /** Returns whether a worker has failed by itself, and rank 0 has sent its last points. */
  boolean hasFailed() {
    return latest(0).ending != null
        && IntStream.range(0, workers)
            .mapToObj(rank -> latest(rank).ending)
            .anyMatch(
                each ->
                    each != null
                        && !Set.of(0, ExitCodes.FOLLOWED, ExitCodes.TERMINATED, KILLED)
                            .contains(each.exit()));
  }

  /** Returns what the workers' last pods have said at their end. */
  String remark() {
    return IntStream.range(0, workers)
        .mapToObj(rank -> latest(rank).cause())
        .distinct()
        .collect(joining(" "))
        .strip();
  }

  private Known latest(int rank) {
    return pods.stream()
        .filter(each -> each.rank == rank)
        .reduce(new Known("", rank, 0, null), (one, later) -> later);
  }

  private void save(List<Known> all) throws IOException {
    Disk.writeAtomically(
        Files.createDirectories(folder).resolve(FILE),
        out -> out.write(Json.MAPPER.writeValueAsBytes(all)));
    pods = all;
  }

  /**
   * A pod as it is stored.
   *
   * @param logStart where its log starts in its rank's file
   * @param ending null if it runs, or was killed with no last word
   */
  public record Known(String id, int rank, long logStart, FileService.@Nullable Ending ending) {
    public String cause() {
      return ending != null
          ? ending.reason()
          : "The trial's pod was killed with no last word, as it is when it passes its memory"
              + " limit. Give it more with memory(...), or use less.";
    }

    public boolean exited(int code) {
      return ending != null && ending.exit() == code;
    }
  }
}
