package io.katib4j.tune.internal.host;

import static java.util.Objects.requireNonNull;

import io.katib4j.internal.Trees;
import io.katib4j.internal.channel.Wire;
import io.katib4j.internal.trial.CheckpointPaths;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.Entry;
import io.katib4j.tune.internal.porter.FileService;
import io.katib4j.tune.internal.porter.FileServiceWire;
import io.katib4j.tune.internal.run.Text;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a host keeps of one trial's files. They arrive under their digests, and count from the
 * rename of a listing on, so no state is ever half there. The folder that clients read is made from
 * those listings.
 */
final class TrialFiles {
  private static final String CHECKPOINT = "checkpoint";
  private static final String OUTPUT = "output-";
  private static final String OFFER = "offer-";

  /** So many digests fit one answer. */
  private static final int ASKED = 900;

  /** Room that files leave on the claim, so that points, logs and causes can still be stored. */
  private static final long RESERVE = 1 << 20;

  private final Path view;
  private final Path store;
  private final Path blobs;

  TrialFiles(Path folder, String trial) {
    this.view = folder.resolve(trial);
    this.store = folder.resolve(trial + ".store");
    this.blobs = store.resolve("blobs");
  }

  /**
   * Leaves only what the next attempt goes on from: the checkpoint, or else all workers' files as
   * rank 0's.
   */
  synchronized void prepare() throws IOException {
    boolean checkpointed = Files.exists(store.resolve(CHECKPOINT));
    List<Path> outputs = listings(OUTPUT);
    Path own = store.resolve(OUTPUT + 0);
    if (!checkpointed && !outputs.isEmpty()) {
      byte[] all = Entry.write(merged());
      Disk.writeAtomically(own, out -> out.write(all));
    }
    for (Path each : outputs) {
      if (checkpointed || !each.equals(own)) {
        Files.delete(each);
      }
    }
    for (Path each : listings(OFFER)) {
      Files.delete(each);
    }
  }

  /** Removes everything, as after a failure. */
  synchronized void clear() throws IOException {
    release();
    Trees.delete(view);
  }

  /** Removes all but the output folder. */
  synchronized void release() throws IOException {
    Files.deleteIfExists(store.resolve(CHECKPOINT));
    for (Path each : listings(OUTPUT)) {
      Files.delete(each);
    }
    Trees.delete(store);
  }

  /** Returns the listing to go on from, or with a digest one of its files; or null. */
  synchronized @Nullable Path find(String digest) {
    return (digest.isEmpty()
            ? Stream.of(store.resolve(CHECKPOINT), store.resolve(OUTPUT + 0))
            : Stream.of(digest).filter(Entry::isDigest).map(blobs::resolve))
        .filter(file -> Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS))
        .findFirst()
        .orElse(null);
  }

  /** Writes what a pod sends to a file of that pod's own, and returns its digest. */
  String receive(FileService.Pass pass, InputStream bytes, long size) throws IOException {
    Files.createDirectories(blobs);
    try (FileOutputStream out = new FileOutputStream(arriving(pass).toFile())) {
      String digest = FileServiceWire.copyAndDigest(bytes, out, size);
      out.getFD().sync();
      return digest;
    }
  }

  /** Removes what pods were sending when an earlier host died. */
  synchronized void dropHalves() throws IOException {
    for (Path each : Trees.list(store)) {
      if (String.valueOf(each.getFileName()).startsWith("arriving-")) {
        Files.delete(each);
      }
    }
  }

  /** Removes what a pod has just sent. */
  void drop(FileService.Pass pass) throws IOException {
    Files.deleteIfExists(arriving(pass));
  }

  /** Keeps the file that a pod has just sent. */
  synchronized void keep(FileService.Pass pass, String digest) throws IOException {
    Files.move(arriving(pass), blobs.resolve(digest), StandardCopyOption.ATOMIC_MOVE);
  }

  /** Does as {@link FileService#offer} with the listing that a pod has just sent. */
  synchronized List<String> offer(FileService.Pass pass, boolean last) throws IOException {
    List<Entry> entries = Entry.read(arriving(pass));
    if (pass.rank() > 0 && !last && Files.exists(store.resolve(CHECKPOINT))) {
      throw new Wire.Refusal(
          "on Katib a checkpoint has only rank 0's folder, so after a restart the files of rank "
              + pass.rank()
              + " would be missing. Have rank 0 write what the next attempt needs");
    }
    Path offer =
        Files.move(
            arriving(pass), store.resolve(OFFER + pass.rank()), StandardCopyOption.ATOMIC_MOVE);
    Map<String, Long> missing = new LinkedHashMap<>();
    entries.stream()
        .filter(entry -> entry.isFile() && !Files.exists(blobs.resolve(entry.digest())))
        .forEach(entry -> missing.put(entry.digest(), entry.size()));
    if (!missing.isEmpty()) {
      sweep();
      requireRoom(missing.values().stream().reduce(0L, Math::addExact));
      return missing.keySet().stream().limit(ASKED).toList();
    }
    boolean isCheckpoint =
        pass.rank() == 0
            && entries.stream().anyMatch(entry -> entry.path().equals(CheckpointPaths.POINTS));
    Files.move(
        offer,
        store.resolve(isCheckpoint ? CHECKPOINT : OUTPUT + pass.rank()),
        StandardCopyOption.ATOMIC_MOVE);
    if (isCheckpoint) {
      Files.deleteIfExists(store.resolve(OUTPUT + 0));
    }
    show();
    sweep();
    return List.of();
  }

  /** Throws if the claim cannot take so many more bytes. */
  void requireRoom(long bytes) throws IOException {
    long free =
        Math.max(
            0, Files.getFileStore(requireNonNull(store.getParent())).getUsableSpace() - RESERVE);
    if (bytes > free) {
      throw new Wire.Refusal(
          "the claim is full: it has "
              + Text.bytes(free)
              + " free, and the trial's files need "
              + Text.bytes(bytes)
              + ". "
              + PodFileService.MAKE_ROOM);
    }
  }

  /** Returns all workers' files. Of two with one name, the newer counts. */
  private Collection<Entry> merged() throws IOException {
    List<Path> listings = new ArrayList<>(listings(OUTPUT));
    if (!Files.exists(store.resolve(OUTPUT + 0)) && Files.exists(store.resolve(CHECKPOINT))) {
      listings.add(0, store.resolve(CHECKPOINT));
    }
    Map<String, Entry> all = new TreeMap<>();
    for (Path listing : listings) {
      Entry.read(listing)
          .forEach(
              entry ->
                  all.merge(
                      entry.path(),
                      entry,
                      (one, other) -> other.millis() > one.millis() ? other : one));
    }
    return all.values();
  }

  private void show() throws IOException {
    Path fresh = store.resolve("view");
    Trees.delete(fresh);
    Files.createDirectories(fresh.resolve(CheckpointPaths.FILES));
    for (Entry entry : merged()) {
      Path path = fresh.resolve(entry.path());
      if (entry.size() == Entry.FOLDER) {
        Files.createDirectories(path);
      } else if (entry.isFile()) {
        Files.createDirectories(requireNonNull(path.getParent()));
        if (!Trees.link(path, blobs.resolve(entry.digest()))) {
          Trees.sync(Files.copy(blobs.resolve(entry.digest()), path));
        }
      }
    }
    Path old = store.resolve("old");
    Trees.delete(old);
    if (Files.exists(view)) {
      Files.move(view, old);
    }
    Files.move(fresh.resolve(CheckpointPaths.FILES), view);
    Trees.delete(old);
    Trees.delete(fresh);
  }

  /** Removes the files that no listing has. */
  private void sweep() throws IOException {
    Set<String> used = new HashSet<>();
    for (String kind : List.of(CHECKPOINT, OUTPUT, OFFER)) {
      for (Path listing : listings(kind)) {
        Entry.read(listing).forEach(entry -> used.add(entry.digest()));
      }
    }
    for (Path blob : Trees.list(blobs)) {
      if (!used.contains(String.valueOf(blob.getFileName()))) {
        Files.delete(blob);
      }
    }
  }

  private List<Path> listings(String kind) throws IOException {
    return Trees.list(store).stream()
        .filter(each -> String.valueOf(each.getFileName()).matches(kind + "\\d*"))
        .toList();
  }

  private Path arriving(FileService.Pass pass) {
    return store.resolve("arriving-" + pass.rank() + "-" + Thread.currentThread().getId());
  }
}
