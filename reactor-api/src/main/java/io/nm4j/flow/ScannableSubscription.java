package io.nm4j.flow;

import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Scannable;

/**
 * A subscription that the engine signals, as Reactor's tracing and debugging tools see it. Any
 * thread may scan it. Its flags are plain fields, so that no message pays for a fence, and another
 * thread may see them late.
 */
public abstract class ScannableSubscription<T> implements Subscription, Scannable {
  protected final CoreSubscriber<? super T> subscriber;
  private boolean cancelled;
  private boolean terminated;

  protected ScannableSubscription(CoreSubscriber<? super T> subscriber) {
    this.subscriber = subscriber;
  }

  protected final void markCancelled() {
    cancelled = true;
  }

  /** As {@link Signals#terminate}. */
  protected final void terminate(@Nullable Throwable error) {
    terminated = true;
    Signals.terminate(subscriber, error);
  }

  /** As {@link Signals#succeed}. */
  protected final void succeed(T value) {
    terminated = true;
    Signals.succeed(subscriber, value);
  }

  @Override
  @SuppressWarnings("rawtypes") // As Scannable declares it.
  public @Nullable Object scanUnsafe(Attr key) {
    if (key == Attr.ACTUAL) {
      return subscriber;
    } else if (key == Attr.CANCELLED) {
      return cancelled;
    } else if (key == Attr.TERMINATED) {
      return terminated;
    }
    return key == Attr.RUN_STYLE ? Attr.RunStyle.ASYNC : null;
  }
}
