package io.nm4j.benchmarks.worker;

import io.nm4j.Gate;
import io.nm4j.Node;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An nm4j node with a gate to the other worker. Its round trips use {@code block()}. */
final class Nm4jEndpoint implements RoundTripEndpoint {
  private static final long PING = 1;

  private final boolean leads;
  private final String driver;
  private final Node node;
  private @Nullable Gate gate;
  private byte[] payload = {};

  Nm4jEndpoint(boolean leads, String driver) {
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

  Gate gate() {
    return Objects.requireNonNull(gate);
  }

  @Override
  public void roundTrip(int size) {
    Gate peer = gate();
    if (payload.length != size) {
      payload = new byte[size];
    }
    if (!leads) {
      peer.receiveOne(PING).block();
    }
    peer.send(PING, payload).block();
    if (leads) {
      peer.receiveOne(PING).block();
    }
  }
}
