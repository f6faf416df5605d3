package io.nm4j.flow;

import io.nm4j.core.spi.EngineExecutor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;

/** The subscriber behind {@code block()}. It belongs to the thread that made it. */
public final class BlockingSubscriber<T> implements CoreSubscriber<T>, BooleanSupplier {
  private final Thread thread = Thread.currentThread();
  private @Nullable Subscription subscription;
  private @Nullable T value;
  private @Nullable Throwable error;
  private final EngineExecutor executor;
  private boolean doneHere;
  private volatile boolean doneElsewhere;

  BlockingSubscriber(EngineExecutor executor) {
    this.executor = executor;
  }

  @Override
  public void onSubscribe(Subscription subscription) {
    this.subscription = subscription;
    subscription.request(1);
  }

  @Override
  public void onNext(T value) {
    this.value = value;
  }

  @Override
  public void onError(Throwable error) {
    this.error = error;
    onComplete();
  }

  @Override
  public void onComplete() {
    if (Thread.currentThread() == thread) {
      doneHere = true;
      if (executor.inLoop()) {
        executor.borrowerServed();
      }
    } else {
      doneElsewhere = true;
      LockSupport.unpark(thread);
    }
  }

  /** Whether the signal has come. */
  @Override
  public boolean getAsBoolean() {
    return doneHere || doneElsewhere;
  }

  /** Waits for the signal. A value that wins the race with a timeout is returned, never dropped. */
  @Nullable T await(long began, long timeout) {
    boolean interrupted = false;
    boolean attempted = false;
    try {
      while (!getAsBoolean()) {
        interrupted |= Thread.interrupted();
        long left = timeout == Long.MAX_VALUE ? timeout : timeout - (System.nanoTime() - began);
        if (left <= 0 && !attempted && subscription instanceof Withdrawable operation) {
          attempted = true;
          operation.awaitFirstAttempt(System.nanoTime() - began);
          continue;
        }
        if ((interrupted || left <= 0) && withdraw()) {
          throw interrupted ? Exceptions.propagate(new InterruptedException()) : late(timeout);
        }
        LockSupport.parkNanos(this, left > 0 ? left : Long.MAX_VALUE);
      }
    } finally {
      if (interrupted) {
        thread.interrupt();
      }
    }
    if (error != null) {
      RuntimeException thrown = Exceptions.propagate(error);
      thrown.addSuppressed(new Exception("#block terminated with an error"));
      throw thrown;
    }
    return value;
  }

  private boolean withdraw() {
    if (subscription instanceof Withdrawable operation) {
      return operation.withdraw();
    }
    if (subscription != null) {
      subscription.cancel();
    }
    return true;
  }

  private static IllegalStateException late(long nanos) {
    String message = "Timeout on blocking read for " + nanos + " NANOSECONDS";
    return new IllegalStateException(message, new TimeoutException(message));
  }
}
