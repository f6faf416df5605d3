package io.nm4j.verbs;

import org.jspecify.annotations.Nullable;

/**
 * What a queue pair is made of.
 *
 * @param sharedReceives if given, the receive capacities are ignored
 */
public record QueuePairSpec(
    QueuePair.Type type,
    CompletionQueue sendCompletions,
    CompletionQueue receiveCompletions,
    @Nullable SharedReceiveQueue sharedReceives,
    QueuePair.Capacities capacities) {}
