package io.katib4j.tune.internal.cluster.katib;

import io.katib4j.KatibException;
import io.katib4j.internal.Address;
import io.katib4j.internal.Threads;
import io.katib4j.proto.DbManagerClient;
import io.katib4j.proto.DbManagerException;
import io.katib4j.tune.internal.cluster.kube.Kube;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Keeps a route to one DB manager open while it is in use, and opens another when it breaks. */
final class DbLink implements AutoCloseable {
  static final Duration IDLE = Duration.ofMinutes(2);
  private final Kube kube;
  private final Address address;
  private final ReentrantLock opening = new ReentrantLock();
  private final AtomicInteger calls = new AtomicInteger();
  private volatile @Nullable DbRoute route;
  private volatile @Nullable Open open;
  private volatile long usedNanos;
  private volatile boolean closed;

  DbLink(Kube kube, Address address) {
    this.kube = kube;
    this.address = address;
  }

  /**
   * Makes a call that can safely be made twice.
   *
   * @param relay the pod to start if there is no other way, or null to start none
   */
  <T> T call(@Nullable RelayPod relay, Call<T> call) throws DbManagerException {
    calls.incrementAndGet();
    try {
      Open kept = open;
      if (kept != null && !kept.route().isClosed()) {
        try {
          return kept.make(call);
        } catch (DbManagerException e) {
          // Its pod may have been evicted, or the laptop asleep.
          if (e.answered() || Thread.currentThread().isInterrupted()) {
            throw e;
          }
        } catch (RejectedExecutionException e) {
          kept.route().close();
        }
      }
      return connect(relay).make(call);
    } finally {
      usedNanos = kube.clock().nanos();
      calls.decrementAndGet();
    }
  }

  /** Removes the relay pod, if there is one. */
  void freePod() {
    Optional.ofNullable(route).filter(DbRoute::isRelayed).ifPresent(DbRoute::close);
  }

  void closeIfIdle() {
    DbRoute current = route;
    if (current != null && calls.get() == 0 && kube.clock().passed(usedNanos, IDLE)) {
      current.close();
    }
  }

  @Override
  public void close() {
    closed = true;
    Optional.ofNullable(route).ifPresent(DbRoute::close);
  }

  private Open connect(@Nullable RelayPod relay) {
    try {
      opening.lockInterruptibly();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new KatibException("The wait for the DB manager was interrupted.", e);
    }
    try {
      Open kept = open;
      if (kept != null && !kept.route().isClosed()) {
        return kept;
      }
      DbRoute fresh = new DbRoute(kube, address);
      route = fresh;
      try {
        if (closed) {
          throw new KatibException(
              "Its client is closed. Read before close(), or get(name) from another.");
        }
        Open opened = new Open(fresh, fresh.open(relay));
        CountDownLatch ended = new CountDownLatch(1);
        fresh.onClose(ended::countDown);
        Threads.repeat("katib4j-db-link", Duration.ofSeconds(10), ended, this::closeIfIdle);
        open = opened;
        return opened;
      } catch (RuntimeException e) {
        fresh.close();
        throw e;
      }
    } finally {
      opening.unlock();
    }
  }

  interface Call<T> {
    T on(DbManagerClient client) throws DbManagerException;
  }

  private record Open(DbRoute route, DbManagerClient client) {
    <T> T make(Call<T> call) throws DbManagerException {
      try {
        return call.on(client);
      } catch (DbManagerException e) {
        if (!e.answered()) {
          route.close();
        }
        throw e;
      }
    }
  }

  /** A client's links, which its experiments share. */
  static final class Pool implements AutoCloseable {
    private final Map<String, DbLink> links = new HashMap<>();

    synchronized DbLink to(Kube kube, Address address) {
      return links.computeIfAbsent(
          kube.namespace() + " " + address, key -> new DbLink(kube, address));
    }

    @Override
    public synchronized void close() {
      links.values().forEach(DbLink::close);
    }
  }
}
