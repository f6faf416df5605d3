package orders;

import io.netty.buffer.ByteBuf;
import io.rsocket.Closeable;
import io.rsocket.Payload;
import io.rsocket.RSocket;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketServer;
import io.rsocket.exceptions.RejectedException;
import io.rsocket.frame.FrameType;
import io.rsocket.plugins.RequestInterceptor;
import io.rsocket.transport.ServerTransport;
import io.rsocket.util.RSocketProxy;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.reactivestreams.Publisher;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * Runs an RSocket server with the application. On shutdown it rejects new requests, which callers
 * may safely retry, and answers those in flight before it closes.
 */
final class DrainingServer implements SmartLifecycle {
  private static final Logger LOG = LoggerFactory.getLogger(DrainingServer.class);
  private static final Duration PATIENCE = Duration.ofSeconds(15);

  private final ServerTransport<Closeable> transport;
  private final SocketAcceptor acceptor;
  private final AtomicInteger inFlight = new AtomicInteger();
  private final Sinks.Empty<Void> drained = Sinks.empty();
  private volatile boolean draining;
  private volatile Closeable server;

  DrainingServer(ServerTransport<Closeable> transport, SocketAcceptor acceptor) {
    this.transport = transport;
    this.acceptor = acceptor;
  }

  @Override
  public void start() {
    server =
        RSocketServer.create((setup, peer) -> acceptor.accept(setup, peer).map(Admission::new))
            .interceptors(registry -> registry.forRequestsInResponder(_ -> new Tally()))
            .bindNow(transport);
    LOG.info("serving");
  }

  @Override
  public void stop() {
    draining = true;
    int requests = inFlight.get();
    LOG.info("draining {} requests", requests);
    if (requests > 0) {
      drained.asMono().timeout(PATIENCE, Mono.empty()).block();
    }
    server.dispose();
    server.onClose().block(PATIENCE);
  }

  @Override
  public boolean isRunning() {
    return server != null && !server.isDisposed();
  }

  /** RSocket tells this of a request's end after the last frame is with the transport. */
  private final class Tally implements RequestInterceptor {
    @Override
    public void onStart(int stream, FrameType type, ByteBuf metadata) {
      inFlight.incrementAndGet();
    }

    @Override
    public void onTerminate(int stream, FrameType type, Throwable error) {
      onCancel(stream, type);
    }

    @Override
    public void onCancel(int stream, FrameType type) {
      if (inFlight.decrementAndGet() == 0 && draining) {
        drained.tryEmitEmpty();
      }
    }

    @Override
    public void onReject(Throwable reason, FrameType type, ByteBuf metadata) {}

    @Override
    public void dispose() {}
  }

  private final class Admission extends RSocketProxy {
    Admission(RSocket handlers) {
      super(handlers);
    }

    @Override
    public Mono<Payload> requestResponse(Payload request) {
      return draining ? reject(request) : super.requestResponse(request);
    }

    @Override
    public Flux<Payload> requestStream(Payload request) {
      return draining ? reject(request).flux() : super.requestStream(request);
    }

    @Override
    public Flux<Payload> requestChannel(Publisher<Payload> requests) {
      return draining
          ? Flux.from(requests).next().flatMapMany(this::reject)
          : super.requestChannel(requests);
    }

    private Mono<Payload> reject(Payload request) {
      request.release();
      return Mono.error(new RejectedException("the server is shutting down"));
    }
  }
}
