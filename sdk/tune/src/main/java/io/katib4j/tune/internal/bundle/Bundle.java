package io.katib4j.tune.internal.bundle;

import io.katib4j.internal.Trees;
import io.katib4j.tune.internal.Entry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedSet;
import java.util.stream.Stream;

/**
 * The content-addressed files that a trial needs. Closing it deletes those that were generated.
 *
 * @param folders every folder of the bundle, parents first, empty ones included
 * @param javaVersion the oldest Java that runs its bytecode
 */
public record Bundle(
    List<BundleFile> files, SortedSet<String> folders, int javaVersion, Path staging)
    implements AutoCloseable {
  /** An empty file, present when the class path has JavaCPP, whose arrays live off the heap. */
  public static final String OFF_HEAP_MARK = "uses-javacpp";

  /** On a cluster, the class path of Katib4j's own programs, which has none of the user's code. */
  public static final String TOOLS = "katib4j.jar";

  /** On a claim, the file whose digest is the bundle's id. */
  public static final String LISTING = "listing";

  static final String SEAL = "seal";

  /** Returns the file of the objective's secret part, which a bundle for a cluster leaves out. */
  public Path seal() {
    return staging.resolve(SEAL);
  }

  /** Returns a digest of all its paths and contents. */
  public String id() {
    return Digests.of(listing()).substring(0, 32);
  }

  /** Returns its files, and the listing by which a pod fetches and checks them. */
  public List<BundleFile> withListing() throws IOException {
    Path listing = Files.write(staging.resolve(LISTING), listing());
    return Stream.concat(
            files.stream(), Stream.of(BundleFile.of(LISTING, BundleFile.Layer.OBJECTIVE, listing)))
        .toList();
  }

  public long size() {
    return files.stream().mapToLong(BundleFile::size).sum();
  }

  public boolean usesOffHeap() {
    return files.stream().anyMatch(file -> file.path().equals(OFF_HEAP_MARK));
  }

  @Override
  public void close() throws IOException {
    Trees.delete(staging);
  }

  private byte[] listing() {
    return Entry.write(
        Stream.concat(
                folders.stream().map(Entry::folder),
                files.stream().map(file -> Entry.file(file.path(), file.size(), file.digest())))
            .toList());
  }
}
