package io.nm4j.core.gate;

import io.nm4j.core.driver.Link;
import io.nm4j.core.protocol.BudgetAccount;
import io.nm4j.core.wire.CreditLimits;

/**
 * A gate's first link, and what its handshake agreed.
 *
 * @param granted the credit that the peer grants
 * @param account the credit that this node grants
 * @param features the bits of those that both ends announced
 * @param railKey what a later link must prove; empty if the gate has this link for life
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record ChosenLink(
    Link link,
    String driver,
    CreditLimits granted,
    BudgetAccount account,
    int features,
    byte[] railKey) {}
