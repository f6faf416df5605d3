package io.nm4j.core.gate;

import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.Driver;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.protocol.ProtocolContext;
import io.nm4j.core.rail.RailContext;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.wire.Feature;
import io.nm4j.core.wire.NodeId;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.random.RandomGenerator;

/**
 * What the gates of one node have in common.
 *
 * @param drivers the running drivers, best first
 * @param idleDrivers why each of the others is not running
 * @param features the bits of the {@link Feature}s that this node announces
 * @param heartbeatTimeout zero if an unresponsive peer is not to be lost
 * @param attach makes the object that stands for a gate in the API
 */
public record GateContext(
    NodeId id,
    ProtocolContext protocols,
    RailContext rails,
    List<Driver> drivers,
    Map<String, String> idleDrivers,
    int features,
    Duration peerTimeout,
    Duration heartbeatTimeout,
    RandomGenerator random,
    Counters counters,
    GateEvents events,
    Function<Endpoint, Object> attach) {
  /** The place of a running driver in the list, from 0 for the best. */
  public int rankOf(String driver) {
    return drivers.stream().map(Driver::name).toList().indexOf(driver);
  }

  public EventLoop loop() {
    return protocols.loop();
  }
}
