package io.nm4j.cli.bench;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import org.jspecify.annotations.Nullable;

/** Tells whether the JIT compiler is still busy. One thread at a time. */
public final class JitMonitor {
  private static final long PERIOD_NANOS = 1_000_000_000;
  private static final long QUIET_MILLIS = 30;

  private final @Nullable CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
  private long periodStart = System.nanoTime();
  private long millisBefore;
  private boolean busy = true;

  /** Based on the compilation time in the last whole second. */
  public boolean isBusy() {
    if (compiler == null || !compiler.isCompilationTimeMonitoringSupported()) {
      return false;
    }
    long now = System.nanoTime();
    if (now - periodStart >= PERIOD_NANOS) {
      long millis = compiler.getTotalCompilationTime();
      busy = millis - millisBefore > QUIET_MILLIS;
      millisBefore = millis;
      periodStart = now;
    }
    return busy;
  }
}
