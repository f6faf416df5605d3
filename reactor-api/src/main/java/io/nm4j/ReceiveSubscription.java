package io.nm4j;

import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.ReceiveHandler;
import io.nm4j.core.spi.ReceiveRequest;
import io.nm4j.core.spi.Selector;
import io.nm4j.flow.BlockingSubscriber;
import io.nm4j.flow.ScannableSubscription;
import io.nm4j.flow.Withdrawable;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/** One subscriber's receive. Safe for any thread; the engine calls the handler's methods. */
abstract class ReceiveSubscription<T> extends ScannableSubscription<T>
    implements ReceiveHandler, Withdrawable {
  final ReceiveRequest receive;

  ReceiveSubscription(
      CoreSubscriber<? super T> subscriber, Selector selector, @Nullable MemorySegment target) {
    super(subscriber);
    receive = selector.newReceive(target, this);
  }

  static Message message(IncomingMessage incoming) {
    return new Message(incoming.bytes(), incoming.tag(), (Gate) incoming.source());
  }

  static Failure badRequest(long count) {
    return Failure.caller(
        new IllegalArgumentException("rule 3.9: a request must be positive, not " + count));
  }

  final void start() {
    subscriber.onSubscribe(this);
    receive.start();
  }

  @Override
  public void request(long count) {
    if (count > 0) {
      receive.addDemand(count);
    } else {
      receive.fail(badRequest(count));
    }
  }

  @Override
  public final boolean runsOnAnyThread() {
    return subscriber instanceof BlockingSubscriber;
  }

  @Override
  public final boolean withdraw() {
    markCancelled();
    return receive.withdraw();
  }
}
