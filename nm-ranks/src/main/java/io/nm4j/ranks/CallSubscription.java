package io.nm4j.ranks;

import io.nm4j.bridge.NodeAccess;
import io.nm4j.core.spi.Failure;
import io.nm4j.flow.ScannableSubscription;
import io.nm4j.flow.Withdrawable;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;

/**
 * One subscription to a call on a world. Its first request has the engine {@link #run} it. It ends
 * once: settled by the engine, or cancelled from any thread.
 */
abstract class CallSubscription<T> extends ScannableSubscription<T>
    implements Withdrawable, Runnable {
  private static final int NEW = 0;
  private static final int RUNNING = 1;
  private static final int SETTLED = 2;
  private static final int CANCELLED = 3;
  private static final VarHandle STATE;

  static {
    try {
      STATE = MethodHandles.lookup().findVarHandle(CallSubscription.class, "state", int.class);
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  final Communicator comm;
  private volatile int state;

  CallSubscription(Communicator comm, CoreSubscriber<? super T> subscriber) {
    super(subscriber);
    this.comm = comm;
  }

  /** On the thread that cancelled. It may never have been run. */
  abstract void onCancel();

  @Override
  public final void request(long count) {
    if (Operators.validate(count) && STATE.compareAndSet(this, NEW, RUNNING)) {
      comm.loop.execute(this);
    }
  }

  @Override
  public final boolean withdraw() {
    int before;
    while ((before = state) < SETTLED) {
      if (STATE.compareAndSet(this, before, CANCELLED)) {
        markCancelled();
        onCancel();
        return true;
      }
    }
    return before == CANCELLED;
  }

  final boolean isCancelled() {
    return state == CANCELLED;
  }

  /** Returns whether that came before a cancel. If so, one of the two signals must follow. */
  final boolean settle() {
    return STATE.compareAndSet(this, RUNNING, SETTLED);
  }

  /** Null completes it empty. */
  final void signal(@Nullable T value) {
    if (value == null) {
      terminate(null);
    } else {
      succeed(value);
    }
  }

  final void signalFailure(Failure why) {
    terminate(NodeAccess.get().exception(why));
  }
}
