package io.nm4j.core.wireup;

import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.gate.GateContext;
import io.nm4j.core.gate.GateRails;
import io.nm4j.core.protocol.BudgetAccount;
import io.nm4j.core.rail.RailTerms;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.core.wire.NodeId;
import io.nm4j.core.wireup.HandshakePacket.Hello;
import io.nm4j.core.wireup.HandshakePacket.Join;
import io.nm4j.core.wireup.HandshakePacket.Verdict;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes a link a rail of an open gate. Both ends send HELLO, and then JOIN, which signs both HELLOs
 * with the gate's rail key. An end that accepted the link sends its JOIN once it has checked the
 * other's. Owned by the engine.
 */
final class RailHandshake implements LinkListener {
  enum Outcome {
    JOINED,
    FAILED,
    /** Nothing listens there, or another node does. */
    REFUSED,
    /** The peer lives, but its gate has ended. */
    GATE_GONE
  }

  private final GateContext node;
  private final GateRails gate;
  private final NodeId peer;
  private final String driver;
  private final Hello mine;
  private final Consumer<Outcome> onEnd;

  private @Nullable Link link;
  private @Nullable Hello theirs;
  private @Nullable Join theirJoin;
  private boolean connected;
  private boolean helloSent;
  private boolean joinSent;
  private boolean over;

  /** For a link that this node dials. {@code onEnd} is told once, unless it is abandoned. */
  RailHandshake(
      GateContext node, GateRails gate, NodeId peer, String driver, Consumer<Outcome> onEnd) {
    this(
        node,
        gate,
        peer,
        driver,
        Hello.of(
            node.id(), node.random(), node.features(), BudgetAccount.announce(node.protocols())),
        onEnd);
  }

  RailHandshake(
      GateContext node,
      GateRails gate,
      NodeId peer,
      String driver,
      Hello mine,
      Consumer<Outcome> onEnd) {
    this.node = node;
    this.gate = gate;
    this.peer = peer;
    this.driver = driver;
    this.mine = mine;
    this.onEnd = onEnd;
  }

  /** Whether a JOIN was made, for this link, by the other end of this gate. */
  static boolean proves(GateRails gate, Link link, Join join, Hello from, Hello to) {
    byte[] statement = HandshakePacket.joinStatement(from, to, join.domain(), join.railLimit());
    return new AccessToken(gate.key()).boundTo(link.peer()).signed(statement, join.signature());
  }

  void attach(Link dialled) {
    link = dialled;
  }

  /** Takes over an accepted link, whose HELLOs have crossed and whose JOIN has been checked. */
  void answer(Link accepted, Hello hello, Join join) {
    link = accepted;
    theirs = hello;
    theirJoin = join;
    connected = helloSent = true;
    accepted.established().redirect(this);
    advance();
  }

  void abandon() {
    if (!over && link != null) {
      link.close();
    }
    over = true;
  }

  @Override
  public void connected() {
    connected = true;
    advance();
  }

  @Override
  public void received(MemorySegment memory, long offset, int length) {
    try {
      if (!over) {
        read(HandshakePacket.copyOf(memory, offset, length));
        advance();
      }
    } catch (MalformedException e) {
      end(Outcome.FAILED);
    }
  }

  @Override
  public void writable() {
    advance();
  }

  @Override
  public void lost(String reason) {
    end(connected ? Outcome.FAILED : Outcome.REFUSED);
  }

  @Override
  public void failed(String reason, long silentNanos) {
    end(Outcome.FAILED);
  }

  private void read(ByteBuffer packet) {
    if (theirs == null) {
      theirs = HandshakePacket.readHello(packet);
      if (!theirs.id().equals(peer)) {
        end(Outcome.REFUSED);
      }
    } else if (theirJoin == null && HandshakePacket.isJoin(packet)) {
      theirJoin = HandshakePacket.readJoin(packet);
      if (!proves(gate, Objects.requireNonNull(link), theirJoin, theirs, mine)) {
        end(Outcome.FAILED);
      }
    } else {
      boolean gone =
          HandshakePacket.isVerdict(packet)
              && HandshakePacket.readVerdict(packet) == Verdict.NO_SUCH_GATE;
      end(gone ? Outcome.GATE_GONE : Outcome.FAILED);
    }
  }

  private void advance() {
    if (over || !connected) {
      return;
    }
    Link open = Objects.requireNonNull(link).established();
    if (!gate.set.isOpenToRails() || open.path() == null) {
      end(Outcome.FAILED);
      return;
    }
    helloSent = helloSent || HandshakePacket.trySend(open, HandshakePacket.hello(mine));
    if (!helloSent || theirs == null) {
      return;
    }
    joinSent = joinSent || HandshakePacket.trySend(open, join(open, theirs));
    if (joinSent && theirJoin != null) {
      long id = (mine.nonce().high() ^ theirs.nonce().high()) | 1;
      RailTerms terms =
          new RailTerms(id, driver, node.rankOf(driver), theirJoin.domain(), theirJoin.railLimit());
      over = true;
      gate.set.add(open, terms);
      onEnd.accept(Outcome.JOINED);
    }
  }

  private byte[] join(Link open, Hello to) {
    int domain = gate.set.domainOf(open);
    int limit = node.rails().limit();
    byte[] statement = HandshakePacket.joinStatement(mine, to, domain, limit);
    return HandshakePacket.join(
        new Join(domain, limit, new AccessToken(gate.key()).boundTo(open.peer()).sign(statement)));
  }

  private void end(Outcome outcome) {
    if (!over) {
      abandon();
      onEnd.accept(outcome);
    }
  }
}
