package io.katib4j.tune.internal.porter;

import io.katib4j.internal.Trees;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.trial.CheckpointPaths;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.Entry;
import io.katib4j.tune.internal.bundle.Digests;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Brings a pod its bundle and the state that it goes on from. No file counts before its digest is
 * checked.
 */
final class Downloads {
  /**
   * Smaller files are not worth keeping on a node. The launcher is among them, and must be no link.
   */
  private static final long KEPT_BYTES = 1 << 16;

  private final FileServiceWire fileService;
  private final Path work;
  private final Path cache;

  /** How each of the bundle's files looked when it was last known to be whole. */
  private final Map<Path, String> arrived = new HashMap<>();

  private final Map<Path, Entry> shipped = new LinkedHashMap<>();
  private long fetched;

  /**
   * Large files of a bundle are kept in {@code cache} for other pods, if there is such a folder.
   */
  Downloads(FileServiceWire fileService, Path work, Path cache) {
    this.fileService = fileService;
    this.work = work;
    this.cache = cache;
  }

  long fetched() {
    return fetched;
  }

  /** Makes a folder hold the bundle of that id and no more. It fetches only what is not there. */
  void bundle(FileService.Pass pass, String id, Path target) throws IOException {
    if (shipped.isEmpty()) {
      Path listing = work.resolve("listing");
      String digest = fileService.fetch(pass, FileService.Shelf.BUNDLE, "", listing);
      if (digest == null || !digest.startsWith(id)) {
        throw new Wire.Refusal(
            "the claim does not have the bundle "
                + id
                + " as it was uploaded. Start a new experiment");
      }
      shipped.put(target, Entry.folder(""));
      Entry.read(listing).forEach(entry -> shipped.put(target.resolve(entry.path()), entry));
    }
    Set<Path> whole = new HashSet<>();
    removeChanged(target, whole);
    for (Map.Entry<Path, Entry> each : shipped.entrySet()) {
      Path file = each.getKey();
      Entry entry = each.getValue();
      if (whole.contains(file)) {
        continue;
      }
      if (!entry.isFile()) {
        Files.createDirectories(file);
        continue;
      }
      if (entry.size() >= KEPT_BYTES
          && !entry.path().equals(TrialPlan.LAUNCHER)
          && Files.isWritable(cache)) {
        Files.createSymbolicLink(file, keep(pass, entry));
      } else {
        fetch(pass, FileService.Shelf.BUNDLE, entry, file);
        file.toFile().setReadOnly();
      }
      arrived.put(file, Disk.stamp(file.toRealPath()));
    }
  }

  /** Removes what is not as it was shipped, and notes the rest. */
  private void removeChanged(Path path, Set<Path> whole) throws IOException {
    Entry entry = shipped.get(path);
    if (entry != null && !entry.isFile() && Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
      Trees.open(path);
      for (Path child : Trees.list(path)) {
        removeChanged(child, whole);
      }
      whole.add(path);
      return;
    }
    if (entry != null && entry.isFile() && Files.isRegularFile(path) && Files.isReadable(path)) {
      String stamp = Disk.stamp(path.toRealPath());
      if (stamp.equals(arrived.get(path)) || Digests.of(path).equals(entry.digest())) {
        arrived.put(path, stamp);
        whole.add(path);
        return;
      }
    }
    Trees.delete(path);
  }

  /**
   * Puts what earlier attempts left where the trial's JVM looks for it, and returns its listing.
   */
  List<Entry> state(FileService.Pass pass, Path output) throws IOException {
    Path listing = work.resolve("listing");
    List<Entry> entries =
        fileService.fetch(pass, FileService.Shelf.STATE, "", listing) == null
            ? List.of()
            : Entry.read(listing);
    Path state = work.resolve("arriving");
    Trees.delete(state);
    Files.createDirectories(state.resolve(CheckpointPaths.FILES));
    Set<Path> links = new HashSet<>();
    for (Entry entry : entries) {
      Path path = state.resolve(entry.path());
      if (isWithin(links, path)) {
        continue;
      }
      if (!entry.link().isEmpty()) {
        links.add(Files.createSymbolicLink(path, Path.of(entry.link())));
      } else if (entry.isFile()) {
        fetch(pass, FileService.Shelf.STATE, entry, path);
        path.toFile().setExecutable(entry.executable());
        Files.setLastModifiedTime(path, FileTime.fromMillis(entry.millis()));
      } else {
        Files.createDirectories(path);
      }
    }
    if (pass.rank() == 0 && Files.exists(state.resolve(CheckpointPaths.POINTS))) {
      Files.move(state, Files.createDirectories(CheckpointPaths.checkpoints(output)).resolve("1"));
    } else {
      // Half a spool would be sent back as the whole.
      Path points = state.resolve(CheckpointPaths.POINTS);
      if (pass.rank() == 0
          && fileService.fetch(pass, FileService.Shelf.POINTS, "", points) != null) {
        Files.move(points, CheckpointPaths.spool(output), StandardCopyOption.REPLACE_EXISTING);
      }
      Files.move(state.resolve(CheckpointPaths.FILES), output);
    }
    return entries;
  }

  private static boolean isWithin(Set<Path> links, Path path) {
    return Stream.iterate(path, Objects::nonNull, Path::getParent).anyMatch(links::contains);
  }

  private Path keep(FileService.Pass pass, Entry entry) throws IOException {
    Path kept = cache.resolve(entry.digest());
    if (!Files.isRegularFile(kept) || !Digests.of(kept).equals(entry.digest())) {
      Path own = cache.resolve(pass.pod() + ".part");
      try {
        fetch(pass, FileService.Shelf.BUNDLE, entry, own);
        own.toFile().setReadOnly();
        Files.move(own, kept, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(own);
      }
    }
    return kept;
  }

  private void fetch(FileService.Pass pass, FileService.Shelf shelf, Entry entry, Path target)
      throws IOException {
    String digest = fileService.fetch(pass, shelf, entry.digest(), target);
    if (digest == null && shelf == FileService.Shelf.STATE) {
      throw new IOException("Rank 0 has replaced " + entry.path() + " meanwhile");
    }
    if (!entry.digest().equals(digest)) {
      throw new Wire.Refusal(
          "the claim's copy of "
              + entry.path()
              + " is damaged or missing. Check the volume, and start a new experiment");
    }
    fetched += entry.size();
  }
}
