package io.katib4j.internal;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Stands still, but for what a test adds and for the pauses of one thread, which it leaps over. */
public final class TestClock implements Clock {
  private final AtomicLong nanos = new AtomicLong();
  private final String leaper;

  /** Time passes whenever the thread of that name has nothing to do but wait. */
  public TestClock(String leaper) {
    this.leaper = leaper;
  }

  public void pass(Duration time) {
    nanos.addAndGet(time.toNanos());
  }

  /** Waits for what other threads do, and adds a step of time at each look. */
  public void passUntil(Duration step, BooleanSupplier condition) {
    while (!condition.getAsBoolean() && !Thread.currentThread().isInterrupted()) {
      pass(step);
      yieldTurn();
    }
  }

  @Override
  public long millis() {
    return nanos() / 1_000_000;
  }

  @Override
  public long nanos() {
    return nanos.get();
  }

  @Override
  public void sleep(Duration duration) {
    leap(duration.toNanos());
    yieldTurn();
  }

  @Override
  public boolean pause(Object monitor, long wait) {
    leap(wait);
    return Clock.super.pause(monitor, 1);
  }

  private void leap(long wait) {
    nanos.addAndGet(Thread.currentThread().getName().equals(leaper) ? wait : 0);
  }

  private static void yieldTurn() {
    LockSupport.parkNanos(100_000);
  }
}
