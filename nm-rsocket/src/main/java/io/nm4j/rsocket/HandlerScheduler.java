package io.nm4j.rsocket;

import io.rsocket.Payload;
import io.rsocket.RSocket;
import io.rsocket.plugins.RSocketInterceptor;
import io.rsocket.util.RSocketProxy;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/**
 * Runs RSocket handlers on a scheduler in place of the progress thread, so that they may block or
 * use several cores. Requests of one connection then run at the same time. Immutable.
 *
 * {@snippet :
 * RSocketServer.create(acceptor)
 *     .interceptors(registry -> registry.forResponder(HandlerScheduler.on(Schedulers.boundedElastic())))
 *     .bindNow(Nm4jServerTransport.create(node, "orders"));
 * }
 */
public final class HandlerScheduler {
  private HandlerScheduler() {}

  /** An interceptor for the responder. The scheduler stays its caller's to dispose of. */
  public static RSocketInterceptor on(Scheduler scheduler) {
    Objects.requireNonNull(scheduler);
    return handlers -> new Scheduled(handlers, scheduler);
  }

  private static final class Scheduled extends RSocketProxy {
    private final Scheduler scheduler;

    Scheduled(RSocket handlers, Scheduler scheduler) {
      super(handlers);
      this.scheduler = scheduler;
    }

    @Override
    public Mono<Void> fireAndForget(Payload request) {
      return schedule(request, source::fireAndForget).then();
    }

    @Override
    public Mono<Void> metadataPush(Payload request) {
      return schedule(request, source::metadataPush).then();
    }

    @Override
    public Mono<Payload> requestResponse(Payload request) {
      return schedule(request, source::requestResponse).singleOrEmpty();
    }

    @Override
    public Flux<Payload> requestStream(Payload request) {
      return schedule(request, source::requestStream);
    }

    @Override
    public Flux<Payload> requestChannel(Publisher<Payload> requests) {
      return Flux.defer(
              () ->
                  source.requestChannel(
                      Flux.from(requests)
                          .publishOn(scheduler)
                          .doOnDiscard(Payload.class, Payload::release)))
          .subscribeOn(scheduler);
    }

    /** The request is released here if it ends before its handler has it. */
    private <T> Flux<T> schedule(Payload request, Function<Payload, Publisher<T>> handler) {
      AtomicBoolean taken = new AtomicBoolean();
      return Flux.defer(() -> taken.getAndSet(true) ? Flux.empty() : handler.apply(request))
          .subscribeOn(scheduler)
          .doFinally(
              _ -> {
                if (!taken.getAndSet(true)) {
                  request.release();
                }
              });
    }
  }
}
