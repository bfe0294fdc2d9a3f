package io.katib4j.internal.report;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** A first-in, first-out queue of points in borrowed chunks. The caller holds the lock. */
final class PointQueue {
  private final Backlog backlog;
  private Backlog.@Nullable Chunk head;
  private Backlog.@Nullable Chunk tail;
  private int read;
  private int write;

  PointQueue(Backlog backlog) {
    this.backlog = backlog;
  }

  void add(long stamp, long bits) {
    Backlog.Chunk chunk = tail;
    if (chunk == null || write == chunk.slots.length) {
      Backlog.Chunk fresh = backlog.take();
      if (chunk == null) {
        head = fresh;
      } else {
        chunk.next = fresh;
      }
      tail = fresh;
      chunk = fresh;
      write = 0;
    }
    chunk.slots[write++] = stamp;
    chunk.slots[write++] = bits;
  }

  boolean isEmpty() {
    return head == null;
  }

  /** Removes the oldest half of a pair, which must exist. */
  long take() {
    Backlog.Chunk chunk = requireNonNull(head);
    long slot = chunk.slots[read++];
    if (read == (chunk == tail ? write : chunk.slots.length)) {
      head = chunk.next;
      if (head == null) {
        tail = null;
      }
      read = 0;
      backlog.giveBack(chunk);
    }
    return slot;
  }
}
