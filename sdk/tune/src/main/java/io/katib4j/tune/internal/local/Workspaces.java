package io.katib4j.tune.internal.local;

import io.katib4j.internal.Trees;
import io.katib4j.internal.trial.TrialPlan;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.bundle.Digests;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;

/**
 * Gives each running trial its own view of a bundle with data, so that what it adds, removes or
 * writes reaches no other. A view is made of hard links to read-only files. Where read-only does
 * not bind, as for root, it has copies, up to a limit. Beyond that a change is found out, and no
 * result that may rest on it is kept.
 */
final class Workspaces {
  static final long COPY_LIMIT = 1L << 30;

  private final Path bundle;
  private final Path folder;
  private final long copyLimit;
  private final Map<String, Shipped> shipped;
  private final Queue<View> free = new ConcurrentLinkedQueue<>();
  private int made;

  Workspaces(Path bundle, Path folder, Map<String, Shipped> shipped, long copyLimit) {
    this.bundle = bundle;
    this.folder = folder;
    this.shipped = new HashMap<>(shipped);
    this.copyLimit = copyLimit;
  }

  /** Returns the bundle as it was shipped, for one attempt. */
  View take() throws IOException {
    if (!Files.exists(bundle.resolve(TrialPlan.DATA))) {
      return new View(bundle, new HashMap<>());
    }
    verify();
    View view = free.poll();
    if (view == null) {
      view =
          new View(Trees.createFolder(folder).resolve(Integer.toString(made++)), new HashMap<>());
    }
    restore(view);
    return view;
  }

  void giveBack(View view) {
    if (!view.root.equals(bundle)) {
      free.add(view);
    }
  }

  /** Throws if the one stored copy of a file is not what was shipped. */
  synchronized void verify() throws IOException {
    for (Map.Entry<String, Shipped> each : shipped.entrySet()) {
      Path file = bundle.resolve(each.getKey());
      String digest = each.getValue().digest();
      String stamp = Files.exists(file) ? Disk.stamp(file) : "";
      if (!stamp.equals(each.getValue().stamp())) {
        if (stamp.isEmpty() || !Digests.of(file).equals(digest)) {
          throw new Archive.Broken(
              "the shipped file "
                  + file
                  + " has been changed or removed. Restore it, or start a new experiment. A trial"
                  + " should write only under its outputDirectory().");
        }
        each.setValue(new Shipped(digest, stamp));
      }
    }
  }

  private void restore(View view) throws IOException {
    removeChanged(view, view.root);
    long room = copyLimit;
    try (Stream<Path> paths = Files.walk(bundle)) {
      for (Path source : paths.toList()) {
        Path target = view.root.resolve(bundle.relativize(source));
        boolean isFolder = Files.isDirectory(source);
        boolean copy =
            !isFolder
                && source.startsWith(bundle.resolve(TrialPlan.DATA))
                && Files.isWritable(source)
                && Files.size(source) <= room;
        room -= copy ? Files.size(source) : 0;
        if (!Files.exists(target)) {
          if (isFolder) {
            Files.createDirectory(target);
          } else if (copy || !Trees.link(target, source)) {
            Files.copy(source, target, StandardCopyOption.COPY_ATTRIBUTES);
          }
          view.stamps.put(target, Disk.stamp(target));
        }
      }
    }
  }

  private static void removeChanged(View view, Path path) throws IOException {
    if (!Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
      return;
    }
    if (!Disk.stamp(path).equals(view.stamps.get(path))) {
      Trees.delete(path);
    }
    for (Path child : Trees.list(path)) {
      removeChanged(view, child);
    }
  }

  /** A bundle's folder, and how each entry looked when it was made. */
  record View(Path root, Map<Path, String> stamps) {}

  /** A data file as it was stored. While its stamp is the same, it need not be read. */
  record Shipped(String digest, String stamp) {}
}
