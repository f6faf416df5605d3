package io.nm4j.verbs;

import org.jspecify.annotations.Nullable;

/**
 * The arguments for creating a queue pair, like {@code ibv_qp_init_attr}.
 *
 * @param sharedReceives if given, the receive capacities are ignored
 */
public record QueuePairSpec(
    QueuePair.Type type,
    CompletionQueue sendCompletions,
    CompletionQueue receiveCompletions,
    @Nullable SharedReceiveQueue sharedReceives,
    QueuePair.Capacities capacities) {}
