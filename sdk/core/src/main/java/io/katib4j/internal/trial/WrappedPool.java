package io.katib4j.internal.trial;

import io.katib4j.Trial;
import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;

/** A pool whose tasks work for one trial. */
public final class WrappedPool extends AbstractExecutorService {
  private final ExecutorService pool;
  private final Trial trial;

  public WrappedPool(ExecutorService pool, Trial trial) {
    this.pool = pool;
    this.trial = trial;
  }

  @Override
  public void execute(Runnable task) {
    pool.execute(trial.wrap(task));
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
