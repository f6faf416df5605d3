package io.nm4j.core.gate;

import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.Driver;
import io.nm4j.core.memory.Regions;
import io.nm4j.core.progress.Loop;
import io.nm4j.core.receive.Matcher;
import io.nm4j.core.wire.Allowance;
import io.nm4j.core.wire.NodeId;
import io.nm4j.core.wire.Stage;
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
 * @param attach makes the object that stands for a gate in the API
 */
public record GateContext(
    NodeId id,
    Token token,
    Loop loop,
    Matcher matcher,
    Stage stage,
    Regions regions,
    List<Driver> drivers,
    Map<String, String> idleDrivers,
    Allowance allowance,
    Duration peerTimeout,
    int sendLimit,
    RandomGenerator random,
    Counters counters,
    Function<GateCore, Object> attach) {}
