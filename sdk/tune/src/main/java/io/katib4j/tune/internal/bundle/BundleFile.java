package io.katib4j.tune.internal.bundle;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * One file of a bundle.
 *
 * @param path where it lies in the bundle, with forward slashes
 * @param source where its bytes are now
 * @param digest its SHA-256, in hexadecimal
 */
public record BundleFile(String path, Layer layer, Path source, String digest, long size) {
  /** Groups of files, from the one that changes least to the one that changes most. */
  public enum Layer {
    DEPENDENCIES,
    DATA,
    CLASSES,
    OBJECTIVE
  }

  static BundleFile of(String path, Layer layer, Path source) throws IOException {
    return new BundleFile(path, layer, source, Digests.of(source), Files.size(source));
  }
}
