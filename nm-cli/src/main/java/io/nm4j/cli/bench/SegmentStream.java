package io.nm4j.cli.bench;

import io.nm4j.Gate;
import reactor.core.publisher.Flux;

/** A stream between native segments, with a window of sends and one of receives in flight. */
record SegmentStream(BenchSession session, MessageBuffers buffers) implements Workload {
  private static final long DATA = 1;
  private static final long ACK = 2;

  @Override
  public void run(int count) {
    Gate peer = session.peer();
    if (session.leads()) {
      Flux.range(0, count)
          .flatMap(i -> peer.send(DATA, buffers.source(i)), buffers.inFlight())
          .blockLast();
      peer.receiveOne(ACK).block();
    } else {
      Flux.range(0, count)
          .flatMap(
              i -> peer.receiveInto(DATA, buffers.target(i)).doOnNext(n -> buffers.received(i, n)),
              buffers.inFlight())
          .blockLast();
      peer.send(ACK, new byte[0]).block();
    }
  }

  @Override
  public void close() {
    buffers.close();
  }
}
