package io.katib4j.tune.internal.bundle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.katib4j.internal.Trees;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedSet;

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

  /** Returns a digest of all its paths and contents. */
  public String id() {
    String listing =
        folders
            + files.stream()
                .map(file -> "\n" + file.digest() + " " + file.path())
                .collect(joining());
    return Digests.of(listing.getBytes(UTF_8)).substring(0, 32);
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
}
