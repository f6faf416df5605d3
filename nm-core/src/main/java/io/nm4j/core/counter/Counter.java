package io.nm4j.core.counter;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.LongSupplier;

/** A number that the engine's thread writes and any thread reads. */
public final class Counter implements LongSupplier {
  private static final VarHandle VALUE;

  static {
    try {
      VALUE = MethodHandles.lookup().findVarHandle(Counter.class, "value", long.class);
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  private long value;

  public void increment() {
    value++;
  }

  public void add(long amount) {
    value += amount;
  }

  /** Sets a level, such as the bytes in use. */
  public void set(long level) {
    value = level;
  }

  @Override
  public long getAsLong() {
    return get();
  }

  public long get() {
    return (long) VALUE.getOpaque(this);
  }
}
