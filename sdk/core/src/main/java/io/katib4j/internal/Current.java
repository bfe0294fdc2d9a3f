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
  private static final InheritableThreadLocal<@Nullable Claim> BOUND =
      new InheritableThreadLocal<>() {
        @Override
        protected @Nullable Claim childValue(@Nullable Claim parent) {
          // This runs on the parent. What a worker starts may be for any of those it serves.
          return parent == null
              ? null
              : new Claim(parent.binding, parent.binding.open && parent.startsDedicated(), false);
        }
      };
  private static final List<Binding> ACTIVE = new CopyOnWriteArrayList<>();

  private static final String SHARED =
      "works for a pool or a queue, and several trials have run side by side in this JVM";

  private static volatile @Nullable Binding newest;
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
  public static void bindProcess(MetricsReporter reporter, @Nullable Trial trial) {
    processReporter = reporter;
    processTrial = trial;
  }

  /** Binds this thread, and the threads that it starts, until the binding is closed. */
  public static Binding bindThread(MetricsReporter reporter, @Nullable Trial trial) {
    Binding binding = new Binding(reporter, trial, BOUND.get());
    synchronized (ACTIVE) {
      for (Binding other : ACTIVE) {
        if (!binding.isInside(other)) {
          other.crowded = true;
          binding.crowded = true;
        }
      }
      ACTIVE.add(binding);
      newest = binding;
    }
    BOUND.set(new Claim(binding, true, true));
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
    Claim claim = BOUND.get();
    // The common pool serves everyone, whoever happened to start its threads.
    boolean common =
        thread instanceof ForkJoinWorkerThread
            && ((ForkJoinWorkerThread) thread).getPool() == ForkJoinPool.commonPool();
    if (claim != null && (!common || (claim.binding.owner == thread && claim.binding.open))) {
      Binding bound = claim.binding;
      if (!bound.open) {
        throw ambiguous(thread, "was started by a trial that has ended");
      }
      if (claim.dedicated || (bound == newest && !bound.crowded) || claim.isDedicated()) {
        return bound;
      }
      throw ambiguous(thread, SHARED);
    }
    Object[] active = ACTIVE.toArray();
    if (active.length > 1) {
      throw ambiguous(thread, "belongs to none of the " + active.length + " trials in this JVM");
    }
    Binding only = active.length == 0 ? null : (Binding) active[0];
    // A trial that ran beside this one may have left tasks behind.
    if (only != null && only.crowded) {
      throw ambiguous(thread, SHARED);
    }
    return only;
  }

  private static KatibException ambiguous(Thread thread, String why) {
    return new KatibException(
        "Cannot tell which trial to report to: the thread "
            + Names.quote(thread.getName())
            + " "
            + why
            + ". On shared threads, call trial.reportMetric instead of Katib.reportMetric.");
  }

  /** One thread's tie to a binding. Only that thread uses it. */
  private static final class Claim {
    final Binding binding;

    /** Whether the thread that started this one worked for the binding alone. */
    final boolean trusted;

    /** Whether this thread is known to work for the binding alone. */
    boolean dedicated;

    Claim(Binding binding, boolean trusted, boolean dedicated) {
      this.binding = binding;
      this.trusted = trusted;
      this.dedicated = dedicated;
    }

    /** Keeps no answer, as a thread may start others before it settles down to a queue. */
    boolean startsDedicated() {
      return dedicated || (trusted && !Workers.isWorker());
    }

    boolean isDedicated() {
      dedicated = startsDedicated();
      return dedicated;
    }
  }

  /** A reporter's claim on a thread and its descendants. */
  public static final class Binding implements AutoCloseable {
    private final MetricsReporter reporter;
    private final @Nullable Trial trial;
    private final @Nullable Claim outer;
    private final Thread owner = Thread.currentThread();
    private volatile boolean open = true;

    /** Whether another trial has run beside this one. */
    private volatile boolean crowded;

    private Binding(MetricsReporter reporter, @Nullable Trial trial, @Nullable Claim outer) {
      this.reporter = reporter;
      this.trial = trial;
      this.outer = outer;
    }

    private boolean isInside(Binding other) {
      return outer != null && (outer.binding == other || outer.binding.isInside(other));
    }

    @Override
    public void close() {
      if (open && Thread.currentThread() == owner) {
        BOUND.set(outer);
      }
      open = false;
      synchronized (ACTIVE) {
        ACTIVE.remove(this);
        newest = ACTIVE.isEmpty() ? null : ACTIVE.get(ACTIVE.size() - 1);
      }
    }
  }
}
