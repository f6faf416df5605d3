package io.nm4j.benchmarks.worker;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeUrl;

/** Opens the nodes that are measured, with no more settings than it takes to get a driver. */
final class Nodes {
  private static final long HELLO = 100;

  private Nodes() {}

  static Node open(String driver) {
    NodeConfig config = NodeConfig.defaults();
    return Node.open(
        switch (driver) {
          case "shm" -> config;
          case "ibverbs" -> config.with("drivers", driver).with("ib.device", "soft");
          default -> config.with("drivers", driver);
        });
  }

  /** Both ends call this. It fails if they got another driver than the one to be measured. */
  static Gate connect(Node node, String url, String driver) {
    Gate gate = node.gate(NodeUrl.parse(url));
    gate.send(HELLO, new byte[0]).then(gate.receiveOne(HELLO)).block();
    require(gate, driver);
    return gate;
  }

  static void require(Gate gate, String driver) {
    if (!gate.driver().equals(driver)) {
      throw new IllegalStateException(
          "%s is to use %s; unused: %s".formatted(gate, driver, gate.unusedDrivers()));
    }
  }
}
