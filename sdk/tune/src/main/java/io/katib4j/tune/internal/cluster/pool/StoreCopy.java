package io.katib4j.tune.internal.cluster.pool;

import static com.google.common.collect.Iterables.concat;
import static com.google.common.collect.Iterables.transform;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.util.stream.Collectors.joining;

import io.katib4j.KatibException;
import io.katib4j.internal.TemporaryFolders;
import io.katib4j.internal.Trees;
import io.katib4j.tune.MetricPoint;
import io.katib4j.tune.internal.cluster.delivery.BundleTransfer;
import io.katib4j.tune.internal.cluster.delivery.PodShell;
import io.katib4j.tune.internal.engine.TrialRecord;
import io.katib4j.tune.internal.local.Archive;
import io.katib4j.tune.internal.local.DiskArchive;
import io.katib4j.tune.internal.run.Snapshot;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * A copy of parts of a pool's store, in a temporary folder. They come through the driver's pod, or
 * through a helper if no shell is given. What cannot change any more is fetched once.
 */
final class StoreCopy {
  /** Prints files, each below its name. No JSON has such a line, as it escapes line breaks. */
  private static final String PRINT = "tail -v -n +1 ";

  private static final Pattern HEADING = Pattern.compile("==> (\\w[\\w/]+\\.json) <==\n");
  private static final String HEAD = "experiment.json";
  private static final String TRIAL = "trial.json";

  /** A pod takes seconds to start, so it brings the points of this many trials at once. */
  private static final int BATCH = 200;

  private final BundleTransfer transfer;
  private final PoolView view;
  private final Path folder;
  private final DiskArchive archive;
  private final Set<Integer> withAllPoints = new HashSet<>();
  private volatile List<TrialRecord> trials = List.of();

  StoreCopy(BundleTransfer transfer, PoolView view) {
    this.transfer = transfer;
    this.view = view;
    this.folder =
        TemporaryFolders.removeAtExit(io(() -> Files.createTempDirectory("katib4j-pool-")));
    this.archive = io(() -> new DiskArchive(folder));
  }

  /** Returns the trials as they were last fetched. */
  List<TrialRecord> trials() {
    return trials;
  }

  /** Returns how much of a time budget was used by then. */
  synchronized long spentMillis() {
    return io(() -> archive.spentMillis(trials));
  }

  /** Fetches the records that may have changed, and returns null if there is no store. */
  synchronized @Nullable Snapshot update(@Nullable PodShell shell, boolean driven) {
    String open =
        trials.stream()
            .filter(trial -> !trial.state().isFinished())
            .map(trial -> "echo " + file(trial, TRIAL) + "\n")
            .collect(joining());
    // The head first: once that says that the search has ended, all its trials have.
    String script =
        """
        [ -f %2$s ] || exit 0
        %1$s %2$s
        %1$s mailbox/driver.json %6$s 2>/dev/null || true
        n=%4$d
        { %3$s
          while [ -f trials/$n/%5$s ]; do echo trials/$n/%5$s; n=$((n+1)); done; } | xargs -r %1$s
        """
            .formatted(
                PRINT,
                HEAD,
                open,
                trials.isEmpty() ? 1 : trials.get(trials.size() - 1).number() + 1,
                TRIAL,
                DiskArchive.SPENT);
    String printed = transfer.read(view.onClaim(), view.key(), shell, script);
    return printed.isEmpty() ? null : io(() -> keep(printed, driven));
  }

  /** Returns those records as text for the ConfigMap. */
  synchronized String pack() {
    return io(
        () -> {
          ByteArrayOutputStream bytes = new ByteArrayOutputStream();
          try (OutputStream out = new GZIPOutputStream(bytes)) {
            List<String> heads =
                Files.exists(folder.resolve(DiskArchive.SPENT))
                    ? List.of(HEAD, DiskArchive.SPENT)
                    : List.of(HEAD);
            for (String name : concat(heads, transform(trials, each -> file(each, TRIAL)))) {
              out.write(("==> " + name + " <==\n").getBytes(UTF_8));
              Files.copy(folder.resolve(name), out);
            }
          }
          return Base64.getEncoder().encodeToString(bytes.toByteArray());
        });
  }

  synchronized Snapshot unpack(String packed) {
    InputStream bytes = new ByteArrayInputStream(Base64.getDecoder().decode(packed));
    return io(
        () -> {
          try (InputStream in = new GZIPInputStream(bytes)) {
            return keep(new String(in.readAllBytes(), UTF_8), false);
          }
        });
  }

  synchronized boolean hasAllPoints(TrialRecord trial) {
    return withAllPoints.contains(trial.number());
  }

  /** Returns a trial's points. If it has finished, those of its neighbours are fetched too. */
  synchronized Map<String, List<MetricPoint>> points(
      TrialRecord trial, String metric, @Nullable PodShell shell) {
    return io(
        () -> {
          if (!hasAllPoints(trial)) {
            List<TrialRecord> batch =
                !trial.state().isFinished()
                    ? List.of(trial)
                    : trials.stream()
                        .filter(each -> each.number() / BATCH == trial.number() / BATCH)
                        .filter(each -> each.state().isFinished() && !hasAllPoints(each))
                        .toList();
            fetch(batch.stream().map(each -> file(each, "points.bin")).toList(), shell);
            if (trial.state().isFinished()) {
              batch.forEach(each -> withAllPoints.add(each.number()));
            }
          }
          return archive.history(trial).metrics(metric);
        });
  }

  /** Returns what a worker has printed, from a line on. The first is 1. */
  String log(TrialRecord trial, int rank, long line, @Nullable PodShell shell) {
    String name = file(trial, rank == 0 ? "log.txt" : "log-" + rank + ".txt");
    String script = "[ ! -f " + name + " ] || tail -n +" + line + " " + name + "\n";
    return transfer.read(view.onClaim(), view.key(), shell, script);
  }

  static String file(TrialRecord trial, String name) {
    return "trials/" + trial.number() + "/" + name;
  }

  void close() {
    TemporaryFolders.remove(folder);
  }

  private void fetch(List<String> names, @Nullable PodShell shell) throws IOException {
    Path target = folder.resolve("fetched");
    try {
      transfer.fetchFiles(view.onClaim(), view.key(), shell, names, Trees.createFolder(target));
      for (String name : names) {
        Files.move(target.resolve(name), folder.resolve(name), REPLACE_EXISTING);
      }
    } finally {
      Trees.delete(target);
    }
  }

  private Snapshot keep(String printed, boolean driven) throws IOException {
    String[] contents = HEADING.split(printed, -1);
    Matcher heading = HEADING.matcher(printed);
    for (int i = 1; heading.find(); i++) {
      Path file = folder.resolve(heading.group(1));
      Files.createDirectories(file.getParent());
      Files.writeString(file, contents[i].strip());
    }
    Snapshot read = archive.read(driven);
    trials = read.trials();
    return read;
  }

  private <T> T io(Io<T> work) {
    try {
      return work.get();
    } catch (IOException e) {
      throw new KatibException(
          "Cannot read the experiment "
              + view.experiment()
              + (e instanceof Archive.Broken
                  ? ": " + e.getMessage() + " That file is a copy from its claim."
                  : ": " + e + ". Check the room in java.io.tmpdir."),
          e);
    }
  }

  private interface Io<T> {
    T get() throws IOException;
  }
}
