package io.nm4j.core.protocol;

import io.nm4j.core.match.Matcher;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.protocol.rma.BufferRegistry;
import io.nm4j.core.strategy.StagingBuffer;
import io.nm4j.core.wire.CreditLimits;

/**
 * What the protocols of all of a node's gates share.
 *
 * @param limits the credit that this node grants each peer
 */
public record ProtocolContext(
    EventLoop loop,
    Matcher matcher,
    StagingBuffer staging,
    BufferRegistry buffers,
    ReassemblyBudget reassembly,
    CreditLimits limits,
    int sendLimit) {}
