package io.nm4j.flow;

import io.nm4j.core.spi.CallerProgress;
import io.nm4j.core.spi.NodeEngine;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * A {@code Mono} that the engine signals. A thread that blocks on it borrows the engine if it can,
 * and polls for its own signal with no hand-off.
 */
@SuppressWarnings("exports") // Its callers read the engine themselves.
public abstract class EngineMono<T> extends Mono<T> {
  private final NodeEngine engine;

  protected EngineMono(NodeEngine engine) {
    this.engine = engine;
  }

  @Override
  public final @Nullable T block() {
    return blockFor(Long.MAX_VALUE);
  }

  @Override
  public final @Nullable T block(Duration timeout) {
    return blockFor(TimeUnit.NANOSECONDS.convert(timeout));
  }

  @Override
  public final Optional<T> blockOptional() {
    return Optional.ofNullable(block());
  }

  @Override
  public final Optional<T> blockOptional(Duration timeout) {
    return Optional.ofNullable(block(timeout));
  }

  /** In a borrowed loop: does the whole operation at once if it can, and says whether it did. */
  protected boolean completeNow() {
    return false;
  }

  private @Nullable T blockFor(long timeout) {
    if (Schedulers.isInNonBlockingThread() || engine.executor().inLoop()) {
      throw new IllegalStateException(
          ("block() is not supported in a callback or on thread %s, which must not wait; chain the"
                  + " operation, or move to another thread with publishOn")
              .formatted(Thread.currentThread().getName()));
    }
    if (engine.isStepped()) {
      throw new IllegalStateException("block() would hang in virtual time; call TestNetwork.await");
    }
    long began;
    CallerProgress progress = engine.callerProgress();
    BlockingSubscriber<T> waiter;
    if (progress.borrow()) {
      try {
        if (completeNow()) {
          return null;
        }
        began = timeout == Long.MAX_VALUE ? 0 : System.nanoTime();
        waiter = new BlockingSubscriber<>(engine.executor());
        subscribe(waiter);
        progress.pollUntil(waiter, timeout);
      } finally {
        progress.giveBack();
      }
    } else {
      began = timeout == Long.MAX_VALUE ? 0 : System.nanoTime();
      waiter = new BlockingSubscriber<>(engine.executor());
      subscribe(waiter);
    }
    return waiter.await(began, timeout);
  }
}
