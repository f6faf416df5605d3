package io.nm4j.benchmarks.side;

import io.nm4j.Gate;
import io.nm4j.Node;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/**
 * As {@link SteadyLoad}, with the progress thread keeping the time between an answer and the next
 * request.
 */
final class ReactiveLoad implements Player {
  private static final long BALL = 1;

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
  public double play(int size, int count) {
    Gate peer = Objects.requireNonNull(gate);
    byte[] ball = new byte[size];
    Flux<byte[]> replies = peer.receive(BALL, _ -> ball);
    if (!leads) {
      peer.send(BALL, replies.take(count + 1L)).block();
      return 0;
    }
    var timetable = new Timetable(perSecond);
    peer.send(BALL, ball).block();
    peer.send(BALL, replies.doOnNext(_ -> timetable.answered()).take(count)).block();
    peer.receiveOne(BALL).block();
    return timetable.tail();
  }
}
