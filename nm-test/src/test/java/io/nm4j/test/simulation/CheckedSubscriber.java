package io.nm4j.test.simulation;

import io.nm4j.GateClosedException;
import io.nm4j.LimitExceededException;
import io.nm4j.PeerLostException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;

/** A subscriber that holds its publisher to the rules of Reactive Streams. */
final class CheckedSubscriber<T> implements CoreSubscriber<T> {
  /** What a test's own decoder throws. */
  static final class DecoderFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    DecoderFailure() {
      super("planned", null, false, false);
    }
  }

  /** The gate that it is on, or null for a receive from any gate. */
  final Ledger.Session session;

  Consumer<T> onValue = _ -> {};

  /** Takes the error, or null for completion. */
  Consumer<Throwable> onEnd = _ -> {};

  Runnable onCancel = () -> {};

  /** The errors that this call may end with, besides those of any call. */
  Predicate<Throwable> mayFailWith = _ -> false;

  /** Whether the peer may have refused a message for lack of heap. */
  BooleanSupplier mayLackMemory = () -> false;

  /** Whether it must end once the faults have ended and every message is wanted. */
  boolean mustEnd;

  private final Ledger ledger;
  private final String name;
  private Subscription subscription;
  private long demand;
  private boolean ended;
  private boolean cancelled;

  CheckedSubscriber(Ledger ledger, Ledger.Session session, String name, long demand) {
    this.ledger = ledger;
    this.session = session;
    this.name = name;
    this.demand = demand;
  }

  boolean isOpen() {
    return !ended && !cancelled;
  }

  void request(long count) {
    demand = Math.min(Long.MAX_VALUE - count, demand) + count;
    subscription.request(count);
  }

  void cancel() {
    if (isOpen()) {
      cancelled = true;
      subscription.cancel();
      onCancel.run();
    }
  }

  @Override
  public void onSubscribe(Subscription given) {
    subscription = given;
    if (demand > 0) {
      given.request(demand);
    }
  }

  @Override
  public void onNext(T value) {
    ledger.check(isOpen(), "a value after the end", this);
    ledger.check(demand-- > 0, "a value with no demand", this);
    ledger.guard(() -> onValue.accept(value));
  }

  @Override
  public void onError(Throwable error) {
    ledger.check(
        error instanceof PeerLostException
            || error instanceof GateClosedException
            || (error instanceof LimitExceededException && mayLackMemory.getAsBoolean())
            || mayFailWith.test(error),
        "an unexpected " + error,
        this);
    if (session != null && error instanceof PeerLostException) {
      session.sawLoss = true;
    }
    end(error);
  }

  @Override
  public void onComplete() {
    end(null);
  }

  private void end(Throwable error) {
    ledger.check(!ended, "a second terminal signal", this);
    ended = true;
    if (!cancelled) {
      ledger.guard(() -> onEnd.accept(error));
    }
  }

  @Override
  public String toString() {
    return name + " on " + (session == null ? "a node" : session);
  }
}
