package io.nm4j.test;

import io.nm4j.softhca.fabric.SimulatedFabric;
import java.util.concurrent.TimeUnit;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.scheduler.Scheduler;

/** Runs tasks as events of the simulated fabric. For the one thread that steps that. */
final class FabricScheduler implements Scheduler {
  private static final long ONCE = -1;

  private final SimulatedFabric fabric;

  FabricScheduler(SimulatedFabric fabric) {
    this.fabric = fabric;
  }

  @Override
  public Disposable schedule(Runnable task) {
    return createWorker().schedule(task);
  }

  @Override
  public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
    return createWorker().schedule(task, delay, unit);
  }

  @Override
  public Disposable schedulePeriodically(Runnable task, long delay, long period, TimeUnit unit) {
    return createWorker().schedulePeriodically(task, delay, period, unit);
  }

  @Override
  public long now(TimeUnit unit) {
    return unit.convert(fabric.now(), TimeUnit.NANOSECONDS);
  }

  @Override
  public Worker createWorker() {
    return new FabricWorker();
  }

  private final class FabricWorker implements Worker {
    private boolean disposed;

    @Override
    public Disposable schedule(Runnable task) {
      return schedule(task, 0, TimeUnit.NANOSECONDS);
    }

    @Override
    public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
      return add(task, unit.toNanos(delay), ONCE, Disposables.single());
    }

    @Override
    public Disposable schedulePeriodically(Runnable task, long delay, long period, TimeUnit unit) {
      return add(
          task, unit.toNanos(delay), Math.max(1, unit.toNanos(period)), Disposables.single());
    }

    @Override
    public void dispose() {
      disposed = true;
    }

    @Override
    public boolean isDisposed() {
      return disposed;
    }

    private Disposable add(Runnable task, long delay, long period, Disposable handle) {
      fabric.schedule(
          Math.clamp(delay, 0, Long.MAX_VALUE / 2),
          () -> {
            if (!disposed && !handle.isDisposed()) {
              task.run();
              if (period != ONCE) {
                var _ = add(task, period, period, handle);
              }
            }
          });
      return handle;
    }
  }
}
