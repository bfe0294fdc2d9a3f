package io.katib4j.tune.internal.porter;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.katib4j.internal.Trees;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.trial.CheckpointPaths;
import io.katib4j.tune.internal.Entry;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sends a pod's files to the host: each latest checkpoint, or where the trial keeps none, its
 * output folder as it stands. Only files that the host lacks are sent.
 */
final class Uploads {
  /**
   * File times are this coarse at most, so a file written as lately may change and keep its time.
   */
  private static final long COARSE_MILLIS = 2_000;

  private final FileServiceWire fileService;
  private final Path output;
  private final Path pinned;
  private Map<Stamp, String> digests = new HashMap<>();
  private Set<Entry> others = Set.of();
  private List<Entry> sent = List.of();
  private @Nullable Path sentCheckpoint;

  Uploads(FileServiceWire fileService, Path output) {
    this.fileService = fileService;
    this.output = output;
    this.pinned = output.resolveSibling("sending");
  }

  /** Notes what the attempt has started from. The host holds that for rank 0. */
  synchronized void startFrom(int rank, List<Entry> restored) throws IOException {
    sentCheckpoint = CheckpointPaths.latest(output);
    if (rank == 0) {
      sent = restored;
    } else {
      others = Set.copyOf(restored);
    }
  }

  /**
   * Returns whether the trial has called {@code checkpoint()}, so that its folder counts only at
   * the end.
   */
  boolean hasCheckpoints() {
    return Files.exists(CheckpointPaths.checkpoints(output));
  }

  /** Sends the latest checkpoint, unless the host has it. */
  synchronized void checkpoint(FileService.Pass pass) throws IOException {
    Path state = CheckpointPaths.latest(output);
    if (state == null || state.equals(sentCheckpoint)) {
      return;
    }
    try {
      // The trial deletes it once it has a newer one.
      Trees.delete(pinned);
      pin(state, pinned);
      if (state.equals(CheckpointPaths.latest(output))) {
        Map<String, Stamp> stamps = look(pinned.resolve(CheckpointPaths.FILES));
        Path length = pinned.resolve(CheckpointPaths.LENGTH);
        stamps.put(CheckpointPaths.LENGTH, new Stamp(length, state, Files.size(length), 0, ""));
        stamps.put(
            CheckpointPaths.POINTS,
            new Stamp(
                pinned.resolve(CheckpointPaths.POINTS),
                state,
                Long.parseLong(Files.readString(length)),
                0,
                ""));
        send(pass, false, stamps, list(stamps));
        sentCheckpoint = state;
      }
    } finally {
      Trees.delete(pinned);
    }
  }

  /** Sends the folder of a trial that runs, unless it changes meanwhile other than by growing. */
  synchronized void sample(FileService.Pass pass) throws IOException {
    Map<String, Stamp> before = look(output);
    List<Entry> entries = list(before);
    Map<String, Stamp> after = look(output);
    if (before.keySet().equals(after.keySet())
        && before.keySet().stream()
            .allMatch(
                name ->
                    requireNonNull(before.get(name)).lastsTo(requireNonNull(after.get(name))))) {
      send(pass, false, before, entries);
    }
  }

  /** Sends the folder of a trial that has ended. */
  synchronized void finish(FileService.Pass pass) throws IOException {
    // Writing through a memory map may leave a file's time.
    digests.clear();
    Map<String, Stamp> stamps = look(output);
    send(pass, true, stamps, list(stamps));
  }

  private void send(
      FileService.Pass pass, boolean last, Map<String, Stamp> stamps, List<Entry> entries)
      throws IOException {
    if (entries.equals(sent) && (!last || entries.isEmpty())) {
      return;
    }
    byte[] listing = Entry.write(entries);
    Map<String, Entry> byDigest = new HashMap<>();
    entries.forEach(entry -> byDigest.put(entry.digest(), entry));
    for (List<String> missing = fileService.offer(pass, last, listing);
        !missing.isEmpty();
        missing = fileService.offer(pass, last, listing)) {
      for (String digest : missing) {
        Entry entry = requireNonNull(byDigest.get(digest));
        fileService.put(pass, entry, requireNonNull(stamps.get(entry.path())).file);
      }
    }
    sent = entries;
  }

  private List<Entry> list(Map<String, Stamp> stamps) throws IOException {
    long settled = System.currentTimeMillis() - COARSE_MILLIS;
    Map<Stamp, String> known = new HashMap<>();
    List<Entry> entries = new ArrayList<>();
    for (Map.Entry<String, Stamp> each : stamps.entrySet()) {
      Stamp stamp = each.getValue();
      String digest = stamp.size < 0 ? "" : digests.get(stamp);
      if (digest == null) {
        try (InputStream in = Files.newInputStream(stamp.file)) {
          digest = FileServiceWire.copyAndDigest(in, OutputStream.nullOutputStream(), stamp.size);
        }
      }
      if (stamp.millis < settled) {
        known.put(stamp, digest);
      }
      Entry entry =
          new Entry(
              each.getKey(),
              stamp.size,
              digest,
              stamp.millis,
              stamp.size >= 0 && Files.isExecutable(stamp.file),
              stamp.link);
      if (!others.contains(entry)) {
        entries.add(entry);
      }
    }
    digests = known;
    return entries;
  }

  /** Returns what a folder holds, each folder before its files. */
  private static Map<String, Stamp> look(Path folder) throws IOException {
    Map<String, Stamp> stamps = new LinkedHashMap<>();
    if (Files.isDirectory(folder)) {
      look(folder, CheckpointPaths.FILES, List.of(folder.toRealPath()), stamps);
    }
    return stamps;
  }

  private static void look(Path folder, String name, List<Path> above, Map<String, Stamp> stamps)
      throws IOException {
    for (Path child : Trees.list(folder)) {
      String path = name + "/" + child.getFileName();
      String link = Files.isSymbolicLink(child) ? Files.readSymbolicLink(child).toString() : "";
      Path real = Files.exists(child) ? child.toRealPath() : null;
      if (real == null || !real.startsWith(above.get(0)) || above.contains(real)) {
        if (!link.isEmpty()) {
          stamps.put(path, new Stamp(child, link, Entry.NOTHING, 0, link));
        }
        continue;
      }
      BasicFileAttributes now = Files.readAttributes(real, BasicFileAttributes.class);
      if (now.isDirectory()) {
        stamps.put(path, new Stamp(child, path, Entry.FOLDER, 0, link));
        look(child, path, Stream.concat(above.stream(), Stream.of(real)).toList(), stamps);
      } else if (now.isRegularFile()) {
        stamps.put(
            path,
            new Stamp(
                child,
                requireNonNullElse(now.fileKey(), path),
                now.size(),
                now.lastModifiedTime().toMillis(),
                link));
      }
      if (stamps.size() > FileService.MOST_FILES) {
        throw new Wire.Refusal(
            "it has more than "
                + FileService.MOST_FILES
                + " files. Pack them into fewer, or write them to a claim from mountClaim(...)");
      }
    }
  }

  private static void pin(Path from, Path to) throws IOException {
    if (Files.isDirectory(from, LinkOption.NOFOLLOW_LINKS)) {
      Files.createDirectory(to);
      for (Path child : Trees.list(from)) {
        pin(child, to.resolve(requireNonNull(child.getFileName())));
      }
    } else if (Files.isSymbolicLink(from) || !Trees.link(to, from)) {
      Files.copy(from, to, LinkOption.NOFOLLOW_LINKS, StandardCopyOption.COPY_ATTRIBUTES);
    }
  }

  /** How a file looked. Its {@code identity} tells it from one that has taken its name. */
  private record Stamp(Path file, Object identity, long size, long millis, String link) {
    boolean lastsTo(Stamp later) {
      return equals(later) || (identity.equals(later.identity) && size < later.size);
    }
  }
}
