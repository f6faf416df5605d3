package io.nm4j;

import io.nm4j.core.failure.Failure;
import io.nm4j.flow.Signals;
import io.nm4j.service.Channel;
import io.nm4j.service.Reader;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;

/** The messages of a connection. */
final class InboundFlux extends Flux<Message> {
  private final Channel channel;

  InboundFlux(Channel channel) {
    this.channel = channel;
  }

  @Override
  public void subscribe(CoreSubscriber<? super Message> subscriber) {
    Stream stream = new Stream(channel, subscriber);
    subscriber.onSubscribe(stream);
    stream.open();
  }

  private static final class Stream extends Reader implements Subscription {
    private final CoreSubscriber<? super Message> subscriber;
    private final Gate source;

    Stream(Channel channel, CoreSubscriber<? super Message> subscriber) {
      super(channel);
      this.subscriber = subscriber;
      source = (Gate) channel.gate().attachment();
    }

    @Override
    public void request(long count) {
      if (count > 0) {
        demand(count);
      } else {
        stop(ReceiveFlux.badRequest(count));
      }
    }

    @Override
    public void cancel() {
      stop();
    }

    @Override
    protected void next(byte[] message, long tag) {
      try {
        subscriber.onNext(new Message(message, tag, source));
      } catch (Throwable thrown) {
        stop();
        Signals.terminate(subscriber, thrown);
      }
    }

    @Override
    protected void finished(Failure why) {
      Signals.terminate(subscriber, Failures.ofStream(why));
    }
  }
}
