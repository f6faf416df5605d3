package io.nm4j.benchmarks.worker;

import io.nm4j.Gate;
import io.nm4j.Node;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/**
 * As {@link SteadyLoad}, with the progress thread keeping the time between an answer and the next
 * request.
 */
final class ReactiveLoad implements BenchmarkPeer {
  private static final long PING = 1;

  private final boolean leads;
  private final String driver;
  private final int perSecond;
  private final Node node;
  private @Nullable Gate gate;

  ReactiveLoad(boolean leads, String driver, int perSecond) {
    this.leads = leads;
    this.driver = driver;
    this.perSecond = perSecond;
    this.node = Nodes.open(driver);
  }

  @Override
  public String address() {
    return node.url().encode();
  }

  @Override
  public void connect(String address) {
    gate = Nodes.connect(node, address, driver);
  }

  @Override
  public double runRound(int size, int count) {
    Gate peer = Objects.requireNonNull(gate);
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
