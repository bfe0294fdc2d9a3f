package io.katib4j.tune.internal.local;

import io.katib4j.tune.internal.Disk;
import io.katib4j.tune.internal.bundle.Bundle;
import io.katib4j.tune.internal.bundle.BundleFile;
import io.katib4j.tune.internal.bundle.Digests;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Bundles' jars by digest. An experiment holds hard links to them, so it survives a rebuild of the
 * originals and costs no space for what an earlier one stored.
 */
final class BlobStore {
  private final Path directory;

  BlobStore(Path directory) {
    this.directory = directory;
  }

  void materialize(Bundle bundle, Path target) throws IOException {
    Files.createDirectories(directory);
    for (String folder : bundle.folders()) {
      Files.createDirectories(target.resolve(folder));
    }
    for (BundleFile file : bundle.files()) {
      Path link = target.resolve(file.path());
      Path blob = directory.resolve(file.digest());
      // A trial may write to a shipped file, which must not reach other experiments.
      boolean shared = file.layer() != BundleFile.Layer.DATA;
      if (shared
          && Files.exists(blob)
          && Digests.of(blob).equals(file.digest())
          && link(link, blob)) {
        continue;
      }
      try (InputStream in = Files.newInputStream(file.source());
          FileOutputStream out = new FileOutputStream(link.toFile())) {
        in.transferTo(out);
        out.getFD().sync();
      }
      if (shared) {
        Files.deleteIfExists(blob);
        link(blob, link);
      }
    }
  }

  /** Deletes the blobs that no experiment links to. They are only a cache, so any may go. */
  void removeUnused() throws IOException {
    boolean counted = directory.getFileSystem().supportedFileAttributeViews().contains("unix");
    for (Path blob : Disk.list(directory)) {
      if (!counted || Files.getAttribute(blob, "unix:nlink").equals(1)) {
        Files.deleteIfExists(blob);
      }
    }
  }

  private static boolean link(Path link, Path existing) {
    try {
      Files.createLink(link, existing);
      return true;
    } catch (IOException | UnsupportedOperationException e) {
      return false;
    }
  }
}
