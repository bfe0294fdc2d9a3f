package io.katib4j.internal.log;

import static java.util.Objects.requireNonNull;

import io.katib4j.internal.BusyFiles;
import io.katib4j.internal.Trees;
import java.io.EOFException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Bytes that only grow. They gather on the heap, and {@link #store} moves them to the file, if
 * there is one. No file stays open, and none is a channel, which an interrupt would close.
 */
public final class Bytes {
  private static final int COPY_BLOCK = 1 << 18;

  private @Nullable Path file;
  private long stored;
  private byte[] tail = new byte[0];
  private int tailSize;

  /** Returns what a file holds now, which is nothing if it is missing. */
  public static Bytes open(Path file) {
    Bytes bytes = new Bytes();
    bytes.file = file;
    bytes.stored = file.toFile().length();
    return bytes;
  }

  /** Returns no bytes, in the place of a file's. Hard links to that file keep theirs. */
  public static Bytes replacing(Path file) throws IOException {
    Bytes bytes = new Bytes();
    bytes.keepIn(file);
    return bytes;
  }

  public synchronized long size() {
    return stored + tailSize;
  }

  public synchronized void append(byte[] bytes, int from, int count) {
    if (tail.length - tailSize < count) {
      tail = Arrays.copyOf(tail, 2 * tailSize + count);
    }
    System.arraycopy(bytes, from, tail, tailSize, count);
    tailSize += count;
  }

  /** Returns up to {@code most} bytes, and none only at the end. */
  public synchronized byte[] read(long offset, int most) throws IOException {
    if (offset >= stored) {
      int from = (int) Math.min(tailSize, offset - stored);
      return Arrays.copyOfRange(tail, from, from + Math.min(most, tailSize - from));
    }
    try (RandomAccessFile in = new RandomAccessFile(requireNonNull(file).toFile(), "r")) {
      byte[] bytes =
          new byte[(int) Math.max(0, Math.min(most, Math.min(stored, in.length()) - offset))];
      in.seek(offset);
      in.readFully(bytes);
      return bytes;
    }
  }

  /** Writes to the file. What a failure leaves unwritten stays on the heap, for the next call. */
  public synchronized void store() throws IOException {
    if (file != null && tailSize > 0) {
      try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
        out.seek(stored);
        out.write(tail, 0, tailSize);
      }
      stored += tailSize;
      tailSize = 0;
    }
  }

  /** Stores, and waits until the disk has it. */
  public synchronized void sync() throws IOException {
    store();
    if (file != null && stored > 0) {
      Trees.sync(file);
    }
  }

  /** Appends all of {@code other}, and stores it. */
  public void appendAll(Bytes other) throws IOException {
    for (long at = 0; at < other.size(); ) {
      byte[] block = other.read(at, COPY_BLOCK);
      if (block.length == 0) {
        throw new EOFException("A point log has shrunk while it was copied");
      }
      append(block, 0, block.length);
      store();
      at += block.length;
    }
  }

  synchronized @Nullable Path file() {
    return file;
  }

  synchronized void keepIn(Path path) throws IOException {
    BusyFiles.delete(path);
    file = path;
  }

  synchronized void rename(Path path) throws IOException {
    file = BusyFiles.replace(requireNonNull(file), path);
  }
}
