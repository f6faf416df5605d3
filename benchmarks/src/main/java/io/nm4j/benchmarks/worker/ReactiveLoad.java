package io.nm4j.benchmarks.worker;

import io.nm4j.Gate;
import reactor.core.publisher.Flux;

/** Like {@link SteadyLoad}, but the progress thread itself waits until each request is due. */
record ReactiveLoad(boolean leads, Nm4jEndpoint endpoint, int perSecond) implements BenchmarkPeer {
  private static final long PING = 1;

  @Override
  public double runRound(int size, int count) {
    Gate peer = endpoint.gate();
    byte[] payload = new byte[size];
    Flux<byte[]> replies = peer.receive(PING, _ -> payload);
    if (!leads) {
      peer.send(PING, replies.take(count + 1L)).block();
      return 0;
    }
    var pacer = new RequestPacer(perSecond);
    peer.send(PING, payload).block();
    peer.send(PING, replies.doOnNext(_ -> pacer.onResponse()).take(count)).block();
    peer.receiveOne(PING).block();
    return pacer.p999();
  }
}
