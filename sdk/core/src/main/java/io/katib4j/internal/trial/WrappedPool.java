package io.katib4j.internal.trial;

import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;

/** A pool whose tasks work for one trial. */
public final class WrappedPool extends AbstractExecutorService {
  private final ExecutorService pool;
  private final UnaryOperator<Runnable> wrap;

  public WrappedPool(ExecutorService pool, UnaryOperator<Runnable> wrap) {
    this.pool = pool;
    this.wrap = wrap;
  }

  @Override
  public void execute(Runnable task) {
    pool.execute(wrap.apply(task));
  }

  @Override
  public void shutdown() {
    pool.shutdown();
  }

  @Override
  public List<Runnable> shutdownNow() {
    return pool.shutdownNow();
  }

  @Override
  public boolean isShutdown() {
    return pool.isShutdown();
  }

  @Override
  public boolean isTerminated() {
    return pool.isTerminated();
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    return pool.awaitTermination(timeout, unit);
  }
}
