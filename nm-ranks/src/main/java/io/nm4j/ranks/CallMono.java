package io.nm4j.ranks;

import io.nm4j.flow.EngineMono;
import io.nm4j.flow.ScannableSource;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.Function;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

/** A call on a world, as a {@code Mono}. Safe for any thread. */
abstract class CallMono<T> extends EngineMono<T> implements ScannableSource {
  private static final VarHandle SUBSCRIBED;

  static {
    try {
      SUBSCRIBED =
          MethodHandles.lookup().findVarHandle(CallMono.class, "subscribed", boolean.class);
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  final Communicator comm;

  @SuppressWarnings("UnusedVariable") // Its handle uses it.
  private volatile boolean subscribed;

  CallMono(Communicator comm) {
    super(comm.job.engine);
    this.comm = comm;
  }

  /** A call that each subscription makes anew. */
  static <T> Mono<T> repeatable(
      Communicator comm, Function<CoreSubscriber<? super T>, CallSubscription<T>> call) {
    return new CallMono<T>(comm) {
      @Override
      public void subscribe(CoreSubscriber<? super T> subscriber) {
        subscriber.onSubscribe(call.apply(subscriber));
      }
    };
  }

  /** For a call that has its place in an order. Fails every subscriber but the first. */
  final boolean admitOnce(CoreSubscriber<? super T> subscriber) {
    boolean first = SUBSCRIBED.compareAndSet(this, false, true);
    if (!first) {
      String remedy =
          " allows one subscription; to repeat it, call it again, as in Mono.defer(world::barrier).repeat(n)";
      Operators.error(subscriber, new IllegalStateException(this + remedy));
    }
    return first;
  }
}
