package io.katib4j.tune.internal.local;

import io.katib4j.KatibException;
import io.katib4j.internal.Trees;
import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.FileProgress;
import io.katib4j.tune.internal.PrivateFolders;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.bundle.BundleFile;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.LongConsumer;

/**
 * Bundles' files by digest. An experiment holds hard links to them, so it survives a rebuild of the
 * originals and costs no space for what an earlier one stored.
 */
final class BlobStore {
  private final Path directory;

  BlobStore(Path directory) {
    this.directory = directory;
  }

  /**
   * Writes a bundle out, and returns its data files by path. {@code check} may throw to end the
   * work.
   */
  Map<String, Workspaces.Shipped> materialize(Bundle bundle, Path target, Runnable check)
      throws IOException {
    PrivateFolders.ensure(directory);
    Trees.createFolder(target);
    for (String folder : bundle.folders()) {
      Files.createDirectories(target.resolve(folder));
    }
    LongConsumer progress =
        new FileProgress("Storing the experiment's files", bundle.size())
            .andThen(bytes -> check.run());
    Map<String, Workspaces.Shipped> shipped = new LinkedHashMap<>();
    for (BundleFile file : bundle.files()) {
      Path link = target.resolve(file.path());
      Path blob = directory.resolve(file.digest());
      boolean data = file.layer() == BundleFile.Layer.DATA;
      // The link first, so that a clean() meanwhile takes nothing away.
      if (!Trees.link(link, blob)
          || !Disk.copy(link, OutputStream.nullOutputStream(), progress).equals(file.digest())) {
        Trees.delete(link);
        try (FileOutputStream out = new FileOutputStream(link.toFile())) {
          if (!Disk.copy(file.source(), out, progress).equals(file.digest()) && data) {
            throw new KatibException(
                "Cannot ship "
                    + file.source()
                    + ": it changed while it was read. Call tune() once it is written.");
          }
          out.getFD().sync();
        }
        Trees.delete(blob);
        // What the objective captures goes with its experiment.
        if (file.layer() != BundleFile.Layer.OBJECTIVE) {
          Trees.link(blob, link);
        }
      }
      if (data) {
        link.toFile().setReadOnly();
        shipped.put(file.path(), new Workspaces.Shipped(file.digest(), Disk.stamp(link)));
      }
    }
    return shipped;
  }

  /** Deletes the blobs that no experiment links to. They are only a cache, so any may go. */
  void removeUnused() throws IOException {
    boolean counted = directory.getFileSystem().supportedFileAttributeViews().contains("unix");
    for (Path blob : Trees.list(directory)) {
      try {
        if (!counted || Files.getAttribute(blob, "unix:nlink").equals(1)) {
          Trees.delete(blob);
        }
      } catch (NoSuchFileException e) {
        // Another client has removed it.
      }
    }
  }
}
