package io.katib4j.internal;

import io.katib4j.KatibException;
import io.katib4j.MetricsReporter;
import io.katib4j.Trial;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import org.jspecify.annotations.Nullable;

/** Decides which reporter and trial the static calls of {@code Katib} reach. */
public final class Current {
  private static final InheritableThreadLocal<@Nullable Binding> BOUND =
      new InheritableThreadLocal<>();
  private static final List<Binding> ACTIVE = new CopyOnWriteArrayList<>();

  private static volatile @Nullable MetricsReporter processReporter;
  private static volatile @Nullable Trial processTrial;

  private Current() {}

  public static MetricsReporter reporter() {
    Binding binding = binding();
    if (binding != null) {
      return binding.reporter;
    }
    MetricsReporter reporter = processReporter;
    return reporter != null ? reporter : createProcessReporter();
  }

  public static @Nullable Trial trial() {
    Binding binding = binding();
    return binding != null ? binding.trial : processTrial;
  }

  /** Makes every thread of this JVM work for one trial. */
  public static void bindProcess(MetricsReporter reporter, Trial trial) {
    processReporter = reporter;
    processTrial = trial;
  }

  /** Binds this thread, and the threads that it starts, until the binding is closed. */
  public static Binding bindThread(MetricsReporter reporter, @Nullable Trial trial) {
    Binding binding = new Binding(reporter, trial, BOUND.get());
    BOUND.set(binding);
    ACTIVE.add(binding);
    return binding;
  }

  private static synchronized MetricsReporter createProcessReporter() {
    if (processReporter == null) {
      processReporter = MetricsReporter.builder().build();
    }
    return processReporter;
  }

  private static @Nullable Binding binding() {
    if (ACTIVE.isEmpty()) {
      return null;
    }
    Thread thread = Thread.currentThread();
    Binding bound = BOUND.get();
    // The common pool serves everyone, whoever happened to start its threads.
    boolean shared =
        thread instanceof ForkJoinWorkerThread
            && ((ForkJoinWorkerThread) thread).getPool() == ForkJoinPool.commonPool();
    if (bound != null && (!shared || (bound.owner == thread && bound.open))) {
      if (bound.open) {
        return bound;
      }
      throw ambiguous(thread, "was started by a trial that has ended");
    }
    Object[] active = ACTIVE.toArray();
    if (active.length > 1) {
      throw ambiguous(thread, "belongs to none of the " + active.length + " trials in this JVM");
    }
    return active.length == 0 ? null : (Binding) active[0];
  }

  private static KatibException ambiguous(Thread thread, String why) {
    return new KatibException(
        "Cannot tell which trial to report to: the thread "
            + Names.quote(thread.getName())
            + " "
            + why
            + ". On shared threads, call trial.reportMetric instead of Katib.reportMetric.");
  }

  /** A reporter's claim on a thread and its descendants. */
  public static final class Binding implements AutoCloseable {
    private final MetricsReporter reporter;
    private final @Nullable Trial trial;
    private final @Nullable Binding outer;
    private final Thread owner = Thread.currentThread();
    private volatile boolean open = true;

    private Binding(MetricsReporter reporter, @Nullable Trial trial, @Nullable Binding outer) {
      this.reporter = reporter;
      this.trial = trial;
      this.outer = outer;
    }

    @Override
    public void close() {
      if (open && Thread.currentThread() == owner) {
        BOUND.set(outer);
      }
      open = false;
      ACTIVE.remove(this);
    }
  }
}
