package io.nm4j.ibverbs;

import io.nm4j.udconnect.query.NodeInfo;
import java.util.Map;
import java.util.function.Supplier;

/**
 * A port that a node is using.
 *
 * @param counters reads the device's counters, which may take milliseconds; for any thread
 */
public record OwnPort(NodeInfo info, Supplier<Map<String, Long>> counters) {}
