package io.nm4j.integration.rdma;

import io.nm4j.integration.contract.DriverContract;
import java.util.Map;

/** The driver contract on ibverbs. A subclass names the devices. */
abstract class IbverbsContract extends DriverContract {
  abstract String device(int node);

  @Override
  protected final Map<String, String> settings(int node) {
    return Map.of("drivers", "ibverbs", "ib.device", device(node));
  }

  @Override
  public final String[] smallestPools() {
    return new String[] {"tag.window=32k", "gate.budget=32k", "ib.memory=128k", "ib.send.depth=2"};
  }
}
