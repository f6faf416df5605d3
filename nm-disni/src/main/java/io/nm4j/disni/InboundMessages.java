package io.nm4j.disni;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * The messages that have arrived, and their one subscriber. A slot is posted again only when its
 * message is taken, which applies back-pressure to the peer. Safe for any thread: one lock guards
 * the state, and one thread at a time signals without it.
 */
final class InboundMessages extends Flux<byte[]> {
  interface ReceivePoster {
    void post(int slot) throws IOException;
  }

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Arrival(int slot, byte[] message) {}

  private final Object lock = new Object();
  private final Queue<Arrival> arrivals = new ArrayDeque<>();
  private final ReceivePoster poster;
  private @Nullable InboundSubscription subscription;
  private @Nullable IOException failure;

  /** The receives whose completions are still to come. */
  private int posted;

  private boolean flushing;
  private boolean ended;
  private boolean signalling;

  InboundMessages(ReceivePoster poster) {
    this.poster = poster;
  }

  void open(int depth) throws IOException {
    synchronized (lock) {
      for (int slot = 0; slot < depth; slot++) {
        poster.post(slot);
        posted++;
      }
    }
  }

  /** A receive has completed, with a message unless it failed or was flushed. */
  void completed(int slot, byte @Nullable [] message) {
    synchronized (lock) {
      posted--;
      if (message != null && !ended) {
        arrivals.add(new Arrival(slot, message));
      }
    }
    signal();
  }

  /** Completes once every posted receive has completed, since any of them may hold a message. */
  void completeOnceFlushed() {
    synchronized (lock) {
      flushing = true;
    }
    signal();
  }

  /** Completes after the queued messages, as no more completions will come. */
  void complete() {
    synchronized (lock) {
      ended = true;
    }
    signal();
  }

  /** Fails after the queued messages, unless it has ended already. */
  void fail(IOException cause) {
    synchronized (lock) {
      if (!ended) {
        ended = true;
        failure = cause;
      }
    }
    signal();
  }

  @Override
  public void subscribe(CoreSubscriber<? super byte[]> subscriber) {
    InboundSubscription candidate = new InboundSubscription(subscriber);
    boolean taken;
    synchronized (lock) {
      taken = subscription != null;
      if (!taken) {
        subscription = candidate;
      }
    }
    if (taken) {
      Operators.error(
          subscriber, new IllegalStateException("receive() has a subscriber; cancel that first"));
      return;
    }
    subscriber.onSubscribe(candidate);
    synchronized (lock) {
      candidate.ready = true;
    }
    signal();
  }

  private void signal() {
    synchronized (lock) {
      if (signalling) {
        return;
      }
      signalling = true;
    }
    for (Runnable next = nextSignal(); next != null; next = nextSignal()) {
      try {
        next.run();
      } catch (RuntimeException e) {
        // A subscriber must not throw. If one does, the group's other completions still matter.
        Operators.onErrorDropped(e, Context.empty());
      }
    }
  }

  /** Returns null, and lets another thread signal, when no signal is due. */
  private @Nullable Runnable nextSignal() {
    synchronized (lock) {
      InboundSubscription sub = subscription;
      if (sub != null && sub.ready) {
        if (!arrivals.isEmpty() && sub.demand > 0) {
          Arrival arrival = arrivals.remove();
          sub.demand--;
          repost(arrival.slot);
          return () -> sub.subscriber.onNext(arrival.message);
        }
        if (arrivals.isEmpty() && (ended || (flushing && posted == 0))) {
          ended = true;
          subscription = null;
          IOException cause = failure;
          return cause == null ? sub.subscriber::onComplete : () -> sub.subscriber.onError(cause);
        }
      }
      signalling = false;
      return null;
    }
  }

  private void repost(int slot) {
    if (!ended && !flushing) {
      try {
        poster.post(slot);
        posted++;
      } catch (IOException _) {
        // The queue cannot be full, so the queue pair is gone; its cause also ends this flux.
      }
    }
  }

  private final class InboundSubscription implements Subscription {
    final CoreSubscriber<? super byte[]> subscriber;
    long demand;

    /** Whether {@code onSubscribe} has returned. */
    boolean ready;

    InboundSubscription(CoreSubscriber<? super byte[]> subscriber) {
      this.subscriber = subscriber;
    }

    @Override
    public void request(long count) {
      if (Operators.validate(count)) {
        synchronized (lock) {
          demand = Operators.addCap(demand, count);
        }
        signal();
      }
    }

    @Override
    public void cancel() {
      synchronized (lock) {
        if (subscription == this) {
          subscription = null;
        }
      }
    }
  }
}
