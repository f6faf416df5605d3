package io.nm4j.core.protocol;

import io.nm4j.core.budget.NodeBudget;
import io.nm4j.core.strategy.PacketWriter;
import io.nm4j.core.wire.CreditLimits;
import io.nm4j.core.wire.Feature;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import org.jspecify.annotations.Nullable;

/**
 * The credit that this node grants one peer on all tags together, and what that costs the {@link
 * NodeBudget}. With {@link Feature#VARIABLE_BUDGET} the grant grows with use, up to {@code
 * gate.budget}, and shrinks when the node runs short. Owned by the engine.
 */
public final class BudgetAccount extends NodeBudget.Account {
  /** Room for two of the largest eager messages, which is the least that a HELLO can grant. */
  private static final int SMALL_BUDGET = 2 * Frame.EAGER_LIMIT;

  /** A peer with less unspent credit may be waiting, and has no way to say so. */
  private static final int LARGEST_COST = Frame.EAGER_LIMIT + Frame.CHARGE;

  private static final int NOT_LOWERING = -1;

  private final NodeBudget node;
  private final int maximum;
  private @Nullable GateProtocols gate;
  private boolean variable;

  /** What the peer may spend. A lower grant takes effect here once the peer has confirmed it. */
  private int budget;

  private int loweringTo = NOT_LOWERING;
  private boolean frameDue;
  private long arrivedAtLastReclaim;

  /** Whether the peer has shown a need for more since the grant last grew. */
  private boolean needsMore;

  /** Reserves the first grant, during the handshake. {@code announced} is what HELLO said. */
  public BudgetAccount(ProtocolContext context, boolean variable, int announced) {
    node = context.budget();
    maximum = context.limits().budget();
    this.variable = variable;
    budget = variable ? node.available(maximum, false) : announced;
    recharge();
  }

  /** What a HELLO should grant, which is all that a peer with a fixed budget will ever have. */
  public static CreditLimits announce(ProtocolContext context) {
    int credit = context.budget().available(context.limits().budget(), false);
    return new CreditLimits(context.limits().window(), Math.max(SMALL_BUDGET, credit));
  }

  public int budget() {
    return budget;
  }

  /** Frees all of it: the handshake has failed, or the gate has nothing left to read. */
  public void release() {
    stop();
    node.update(this, 0, 0);
  }

  void attach(GateProtocols opened) {
    gate = opened;
    if (variable) {
      node.open(this);
    }
  }

  /** The peer can spend nothing more. */
  void stop() {
    variable = frameDue = false;
    loweringTo = NOT_LOWERING;
    budget = 0;
    node.close(this);
  }

  /** The peer is short of credit, or soon will be. */
  void grow() {
    needsMore = true;
    retry();
  }

  /** Tells the node what this gate costs now. */
  void recharge() {
    long unread = gate == null ? 0 : gate.creditReceiver.unread();
    long heap = gate == null ? 0 : unread + gate.receives.overheadBytes();
    long unspent = Math.max(0, budget - unread);
    // A fixed budget cannot be taken back, so reserving its worst case would soon admit no peer.
    node.update(
        this,
        heap == 0 ? 0 : heap + NodeBudget.GATE_BYTES,
        variable ? unspent * NodeBudget.HEAP_PER_CREDIT : unspent);
  }

  @Override
  protected void retry() {
    recharge();
    GateProtocols open = gate;
    while (open != null
        && variable
        && needsMore
        && budget < maximum
        && loweringTo == NOT_LOWERING) {
      int unread = open.creditReceiver.unread();
      int wanted = Math.min(maximum - budget, Math.max(budget, 2 * SMALL_BUDGET));
      boolean beingRead = unread == 0 && open.creditReceiver.hasDelivered();
      int granted = node.grant(this, wanted, beingRead && budget < 2 * SMALL_BUDGET);
      if (granted == 0) {
        return;
      }
      budget += granted;
      needsMore = budget - unread < LARGEST_COST;
      frameDue = true;
      recharge();
      open.creditReceiver.budgetChanged();
      open.owner.scheduleWrite();
    }
    node.satisfied(this);
  }

  @Override
  protected void reclaim(int keep) {
    int unread = gate == null ? 0 : gate.creditReceiver.unread();
    long arrived = gate == null ? 0 : gate.eagerReceiver.arrived();
    // An idle gate may be left with nothing, and a busy one keeps enough for a few small messages.
    int least = unread != 0 ? LARGEST_COST : arrived == arrivedAtLastReclaim ? 0 : SMALL_BUDGET / 4;
    int kept = Math.max(keep, least);
    arrivedAtLastReclaim = arrived;
    if (gate != null && loweringTo == NOT_LOWERING && budget - unread > 2 * kept) {
      loweringTo = unread + kept;
      frameDue = true;
      gate.owner.scheduleWrite();
    }
  }

  /** The peer has confirmed a lower grant. */
  void loweringConfirmed() {
    if (variable && gate != null) {
      if (loweringTo == NOT_LOWERING || frameDue) {
        throw new MalformedException("a confirmation of a budget that was not lowered");
      }
      budget = loweringTo;
      loweringTo = NOT_LOWERING;
      gate.creditReceiver.budgetChanged();
      int unread = gate.creditReceiver.unread();
      needsMore = unread > 0 && budget - unread < LARGEST_COST;
      retry();
    }
  }

  /** Returns false if the link is full. */
  boolean write(PacketWriter writer) {
    boolean lowering = loweringTo != NOT_LOWERING;
    frameDue =
        frameDue
            && !writer.control(
                Frame.BUDGET, lowering ? 1 : 0, lowering ? loweringTo : budget, 0, 0);
    return !frameDue;
  }
}
