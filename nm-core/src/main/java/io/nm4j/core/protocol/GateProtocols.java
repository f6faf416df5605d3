package io.nm4j.core.protocol;

import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.match.ReceiveStream;
import io.nm4j.core.match.ReceiveTable;
import io.nm4j.core.match.TagSelector;
import io.nm4j.core.protocol.rma.RmaEndpoint;
import io.nm4j.core.rail.RdmaRails;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.strategy.PacketWriter;
import io.nm4j.core.strategy.StreamScheduler;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.CreditLimits;
import io.nm4j.core.wire.Feature;
import org.jspecify.annotations.Nullable;

/**
 * The protocols of one gate, wired to each other. Owned by the engine.
 *
 * <p>A receiver keeps the control frames that it owes as state, and writes them when the link has
 * room. So a peer that does not read cannot make them pile up.
 */
public final class GateProtocols implements ReceiveTable.Listener {
  /** How long credits and ACKs wait to share a packet with data, if the sender can do without. */
  private static final long CONTROL_DELAY = 20_000_000;

  /** What the protocols need from their gate. */
  public interface Owner extends Endpoint {
    /** There are frames to write, or completions to run. */
    void scheduleWrite();

    /** Whether a user has asked to close the gate. Any thread. */
    boolean isClosing();

    /** The gate has ended, and its last message is gone. */
    void drained();

    /** The peer should be sent an ACK, if more messages have arrived since the last. */
    void ackDue();

    void ackReceived(long count);

    void closeReceived(long count);

    /** The peer asks for a PONG in every interval. */
    void pingReceived(int intervalMillis);

    void writable();
  }

  public final PacketWriter writer;
  public final ReceiveTable receives;
  public final SendTable sends;
  public final EagerSender eagerSender;
  public final EagerReceiver eagerReceiver;
  public final RmaEndpoint rma;

  final ProtocolContext node;
  final Owner owner;
  final StreamScheduler scheduler;
  final CreditSender creditSender;
  final CreditReceiver creditReceiver;
  final RendezvousSender rendezvousSender;
  final RendezvousReceiver rendezvousReceiver;

  private final Timers.Timer controlTimer;
  private int features;

  public GateProtocols(ProtocolContext node, Owner owner, Counters counters) {
    this.node = node;
    this.owner = owner;
    Runnable scheduleWrite = owner::scheduleWrite;
    controlTimer = node.loop().timers().timer(this::delayExpired);
    writer = new PacketWriter(node.staging(), counters);
    scheduler = new StreamScheduler(scheduleWrite);
    rma =
        new RmaEndpoint(node.buffers(), owner::connect, scheduleWrite, node.sendLimit(), counters);
    receives = new ReceiveTable(node.matcher(), owner, this, counters);
    creditReceiver = new CreditReceiver(this, node.limits());
    eagerReceiver = new EagerReceiver(this, counters);
    rendezvousReceiver = new RendezvousReceiver(this, counters);
    creditSender = new CreditSender(scheduler, node.loop().timers(), owner.peer(), counters);
    sends = new SendTable(this, counters);
    eagerSender = new EagerSender(this, counters);
    rendezvousSender = new RendezvousSender(this, counters);
  }

  /** The gate has connected, to a peer that grants this much. Returns the link's listener. */
  public LinkListener open(
      Link link,
      @Nullable RdmaRails rdma,
      CreditLimits granted,
      BudgetAccount account,
      int features) {
    creditReceiver.open(account);
    this.features = features;
    writer.attach(link);
    creditSender.grant(granted);
    rma.open(rdma, link.capabilities().sharing());
    return new FrameDispatcher(this);
  }

  /** Writes the replies and credits that the peer is due. False if the link filled first. */
  public boolean writeControlFrames() {
    // A WANT must follow the BOUNCE that it answers.
    return rendezvousReceiver.writeReplies(writer)
        && creditReceiver.write(writer)
        && creditSender.writeConfirmation(writer);
  }

  public boolean supports(Feature feature) {
    return feature.isIn(features);
  }

  public boolean hasUrgentSends() {
    return scheduler.hasUrgent();
  }

  /** Gives each stream that can move one turn. */
  public void writeMessages() {
    if (scheduler.runTurns()) {
      creditSender.finishRound(writer);
      if (!scheduler.isEmpty()) {
        owner.scheduleWrite();
      }
    }
  }

  /**
   * Accepts no more messages. No receive is told before {@link ReceiveTable#endReceives()}.
   *
   * @param discard whether to drop the queued messages too
   */
  public void stopReceiving(Failure why, boolean discard) {
    controlTimer.cancel();
    creditReceiver.stop();
    rendezvousReceiver.stop();
    receives.seal(why, discard);
  }

  /** Fails every pending send, and every later one. */
  public void stopSending(Failure why) {
    creditSender.stop();
    sends.end(why);
  }

  /** Ends the users' sends and receives, for an engine that has failed. Allocates nothing. */
  public void failWithoutHeap(Failure why) {
    receives.failWithoutHeap(why);
    sends.failWithoutHeap(why);
  }

  void budgetReceived(int bytes, boolean confirm) {
    creditSender.setBudget(bytes, confirm);
    owner.scheduleWrite();
  }

  @Override
  public void consumed(ReceiveStream stream, int credit) {
    creditReceiver.refund(stream, credit);
  }

  @Override
  public void demandUnmet(TagSelector selector) {
    creditReceiver.want(selector);
  }

  @Override
  public void drained() {
    creditReceiver.drained();
    owner.drained();
  }

  /** Something is owed to the peer, but is not urgent. */
  void delayControlFrames() {
    if (!controlTimer.isSet() && !receives.isSealed()) {
      controlTimer.setIn(CONTROL_DELAY);
    }
  }

  private void delayExpired() {
    creditReceiver.returnAll();
    owner.ackDue();
    if (rendezvousReceiver.bounceUnwanted()) {
      delayControlFrames();
    }
  }
}
