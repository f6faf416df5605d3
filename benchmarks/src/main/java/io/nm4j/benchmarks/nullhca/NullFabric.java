package io.nm4j.benchmarks.nullhca;

import io.nm4j.verbs.Device;
import io.nm4j.verbs.Verbs;
import java.util.ArrayList;
import java.util.List;

/**
 * Devices that only copy a posted send into the peer's next shared receive, and complete both. They
 * check nothing, drop datagrams and raise no events, so their nodes must be preconnected, like the
 * ranks of a job, and must never sleep. One thread owns the fabric and all its objects.
 */
public final class NullFabric implements Verbs {
  static final String DEVICE = "null0";

  /** In order of queue pair number. */
  final List<NullQueuePair> queuePairs = new ArrayList<>();

  @Override
  public List<String> deviceNames() {
    return List.of(DEVICE);
  }

  @Override
  public Device open(String name) {
    return new NullDevice(this);
  }
}
