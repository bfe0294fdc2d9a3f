package io.katib4j.internal;

import io.katib4j.KatibException;
import io.katib4j.MetricsReporter;
import io.katib4j.Trial;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import org.jspecify.annotations.Nullable;

/**
 * Decides which reporter and trial the static calls of {@code Katib} reach. Where trials share a
 * JVM, a thread reaches one only if it can be working for no other.
 */
public final class Current {
  private static final InheritableThreadLocal<@Nullable Tie> TIE =
      new InheritableThreadLocal<>() {
        @Override
        protected @Nullable Tie childValue(@Nullable Tie parent) {
          if (parent == null) {
            return null;
          }
          parent.binding.startedThreads = true;
          return new Tie(parent.binding, false);
        }
      };

  private static final List<Binding> ACTIVE = new CopyOnWriteArrayList<>();

  /** How long a thread that has been told to end may take, after its trial has. */
  private static final long ENDING_NANOS = 200_000_000;

  private static volatile long everBound;
  private static volatile @Nullable MetricsReporter processReporter;
  private static volatile @Nullable Trial processTrial;

  private Current() {}

  /** Returns the reporter of this thread's trial, or null outside one. */
  public static @Nullable MetricsReporter reporter() {
    Binding binding = binding();
    return binding != null ? binding.reporter : processReporter;
  }

  public static @Nullable Trial trial() {
    Binding binding = binding();
    return binding != null ? binding.trial : processTrial;
  }

  /** Returns whether this code runs in a trial, which has that name unless it is null. */
  public static boolean isInTrial(@Nullable String name) {
    Tie tie = TIE.get();
    Trial trial = tie != null && tie.binding.open ? tie.binding.trial : processTrial;
    return trial != null && (name == null || name.equals(trial.name()));
  }

  /** Makes every thread of this JVM work for one trial. */
  public static void bindProcess(MetricsReporter reporter, @Nullable Trial trial) {
    processReporter = reporter;
    processTrial = trial;
  }

  /** Starts a trial on this thread, which lasts until the binding is closed. */
  public static Binding bindThread(MetricsReporter reporter, @Nullable Trial trial, Family family) {
    Binding binding = new Binding(reporter, trial, family, TIE.get());
    synchronized (ACTIVE) {
      for (Binding other : ACTIVE) {
        if (!binding.isInside(other)) {
          other.family.mixed = true;
          family.mixed = true;
        }
      }
      everBound++;
      ACTIVE.add(binding);
    }
    TIE.set(new Tie(binding, true));
    return binding;
  }

  /** Has this thread work for a trial until the scope is closed, also if that trial has ended. */
  public static Scope enter(MetricsReporter reporter, Trial trial) {
    Tie outer = TIE.get();
    Binding own =
        ACTIVE.stream()
            .filter(each -> each.reporter == reporter)
            .findAny()
            .orElseGet(() -> new Binding(reporter, trial, new Family(false), null));
    TIE.set(new Tie(own, true));
    return () -> TIE.set(outer);
  }

  private static @Nullable Binding binding() {
    if (everBound == 0) {
      return null;
    }
    Tie tie = TIE.get();
    if (tie != null && tie.said) {
      return tie.binding;
    }
    Binding newest = null;
    for (Binding each : ACTIVE) {
      newest = each;
    }
    Thread thread = Thread.currentThread();
    // The common pool serves everyone, whoever happened to start its threads.
    boolean common =
        thread instanceof ForkJoinWorkerThread
            && ((ForkJoinWorkerThread) thread).getPool() == ForkJoinPool.commonPool();
    if (newest == null && tie != null && tie.binding.family.several && !common) {
      // Its trial has ended, and that one's reporter says so.
      return tie.binding;
    }
    if (newest == null
        || everBound == 1
        || (tie != null && tie.binding == newest && !common && !newest.family.mixed)) {
      return newest;
    }
    KatibException refusal =
        new KatibException(
            "Cannot tell which trial to report to: trials share this JVM, and the thread "
                + Names.quote(thread.getName())
                + " could be working for more than one. Hand it its work through trial.wrap(...),"
                + " or call trial.reportMetric.");
    // A pool would keep the exception in a future that nobody may read.
    if (!newest.family.warned) {
      newest.family.warned = true;
      Log.warn(String.valueOf(refusal.getMessage()));
    }
    throw refusal;
  }

  /** Trials that run the same code in this JVM, and so may share pools. */
  public static final class Family {
    /** Whether another trial can follow. */
    private final boolean several;

    /** Whether one has run beside another trial, or has left a thread that could pass work on. */
    private volatile boolean mixed;

    private volatile boolean warned;

    public Family(boolean several) {
      this.several = several;
    }
  }

  /** A stretch of a thread's work. */
  public interface Scope extends AutoCloseable {
    @Override
    void close();
  }

  private static final class Tie {
    final Binding binding;

    /** Whether the thread was told its trial. Otherwise that trial only started it. */
    final boolean said;

    Tie(Binding binding, boolean said) {
      this.binding = binding;
      this.said = said;
    }
  }

  /** A trial's time in a JVM that it shares. */
  public static final class Binding implements Scope {
    private final MetricsReporter reporter;
    private final @Nullable Trial trial;
    private final Family family;
    private final @Nullable Tie outer;
    private final long firstThreadId = Threads.nextId();
    private volatile boolean open = true;
    private volatile boolean startedThreads;

    private Binding(
        MetricsReporter reporter, @Nullable Trial trial, Family family, @Nullable Tie outer) {
      this.reporter = reporter;
      this.trial = trial;
      this.family = family;
      this.outer = outer;
    }

    private boolean isInside(Binding other) {
      return outer != null
          && outer.said
          && (outer.binding == other || outer.binding.isInside(other));
    }

    @Override
    public void close() {
      TIE.set(outer);
      if (startedThreads
          && family.several
          && !family.mixed
          && !Threads.haveEnded(firstThreadId, ENDING_NANOS)) {
        family.mixed = true;
      }
      open = false;
      ACTIVE.remove(this);
    }
  }
}
