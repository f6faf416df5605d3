package io.nm4j.core.protocol;

import io.nm4j.core.budget.NodeBudget;
import io.nm4j.core.match.Matcher;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.protocol.rma.BufferRegistry;
import io.nm4j.core.strategy.StagingBuffer;
import io.nm4j.core.wire.CreditLimits;

/**
 * What the protocols of all of a node's gates share.
 *
 * @param limits the most credit that this node grants a peer
 */
public record ProtocolContext(
    EventLoop loop,
    Matcher matcher,
    StagingBuffer staging,
    BufferRegistry buffers,
    ReassemblyBudget reassembly,
    NodeBudget budget,
    CreditLimits limits,
    int sendLimit) {}
