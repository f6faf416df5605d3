package io.nm4j.benchmarks.side;

import io.nm4j.Gate;
import io.nm4j.Node;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Round trips with {@code block()}, which need no third thread to keep the time. */
final class Nm4jRally implements Rally {
  private static final long BALL = 1;

  private final boolean leads;
  private final String driver;
  private final Node node;
  private @Nullable Gate gate;
  private byte[] ball = {};

  Nm4jRally(boolean leads, String driver) {
    this.leads = leads;
    this.driver = driver;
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
  public void roundTrip(int size) {
    Gate peer = Objects.requireNonNull(gate);
    if (ball.length != size) {
      ball = new byte[size];
    }
    if (!leads) {
      peer.receiveOne(BALL).block();
    }
    peer.send(BALL, ball).block();
    if (leads) {
      peer.receiveOne(BALL).block();
    }
  }
}
