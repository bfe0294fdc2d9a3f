package io.katib4j.internal.report;

import io.katib4j.internal.Log;
import org.jspecify.annotations.Nullable;

/**
 * The memory that all of a reporter's queued points share, lent out in chunks. Past its capacity it
 * thins ever harder, and at one and a half times its capacity it admits nothing.
 */
final class Backlog {
  private static final int CHUNK_POINTS = 256;
  private static final int CHUNK_BYTES = CHUNK_POINTS * 16;
  private static final int LEVELS = 16;
  private static final int SPARE_CHUNKS = 64;
  private static final int MAX_FREE_CHUNKS = 1024;

  private final long capacity;
  private @Nullable Chunk free;
  private int freeCount;
  private long lent;
  private boolean warned;
  private volatile long stride = 1;

  Backlog(long bytes) {
    capacity = Math.max(6 << 20, Math.min(bytes, 256 << 20)) / CHUNK_BYTES;
  }

  /** Returns n where one point in n may be queued. */
  long stride() {
    return stride;
  }

  synchronized Chunk take() {
    Chunk chunk = free;
    if (chunk == null) {
      chunk = new Chunk();
    } else {
      free = chunk.next;
      chunk.next = null;
      freeCount--;
    }
    lent++;
    updateStride();
    return chunk;
  }

  synchronized void giveBack(Chunk chunk) {
    lent--;
    updateStride();
    if (freeCount < MAX_FREE_CHUNKS) {
      push(chunk);
    }
  }

  /** Allocates spare chunks on the calling thread, so that reporting threads need not. */
  synchronized void replenish() {
    while (freeCount < SPARE_CHUNKS) {
      push(new Chunk());
    }
  }

  private void push(Chunk chunk) {
    chunk.next = free;
    free = chunk;
    freeCount++;
  }

  private void updateStride() {
    if (lent <= capacity) {
      stride = 1;
      return;
    }
    long level = (lent - capacity) * 2 * LEVELS / capacity;
    stride = level >= LEVELS ? Long.MAX_VALUE : 2L << level;
    if (!warned) {
      warned = true;
      Log.warn(
          "About "
              + capacity * CHUNK_POINTS
              + " points wait to be sent, so new ones are thinned to"
              + " bound memory; each metric's minimum, maximum and last value stay exact. Check the"
              + " DB manager, or report less often.");
    }
  }

  /** Room for a run of points, as pairs of stamp and bits. */
  static final class Chunk {
    final long[] slots = new long[2 * CHUNK_POINTS];
    @Nullable Chunk next;
  }
}
