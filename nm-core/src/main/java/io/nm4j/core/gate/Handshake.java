package io.nm4j.core.gate;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.gate.DoorPacket.Step;
import io.nm4j.core.gate.Greeting.Hello;
import io.nm4j.core.gate.Greeting.Verdict;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.core.wire.NodeId;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Takes one link from connected to chosen, then passes its events to the gate. Owned by the engine.
 *
 * <p>Both ends say HELLO. An end that dialled proves the other's token; each end proves its own.
 * The lower id then gives the verdict, so two nodes that dial each other agree on one link before
 * any data moves. It is the same whether one end dialled or both did.
 */
final class Handshake implements LinkListener {
  /** Hears how a link that was not chosen ended. */
  interface Outcome {
    /**
     * Comes once at most.
     *
     * @param passing whether the peer was there, so that another try may work
     */
    void failed(Handshake handshake, String reason, boolean passing);
  }

  final String driver;
  private final GateTable table;
  private final @Nullable GateCore dialler;
  private final Outcome outcome;
  private final Hello mine;
  private final BufferClaim claim = new BufferClaim();
  private @Nullable Link link;
  private @Nullable Hello theirs;
  private @Nullable Predicate<Token> provenTokens;
  private @Nullable LinkListener chosenBy;
  private Door.@Nullable Visitor visitor;
  private boolean connected;
  private boolean helloSent;
  private boolean proofSent;
  private boolean over;

  /** Takes the gate that dials, or null for a link that was accepted. */
  Handshake(GateTable table, String driver, @Nullable GateCore dialler, Outcome outcome) {
    this.table = table;
    this.driver = driver;
    this.dialler = dialler;
    this.outcome = outcome;
    GateContext node = table.context;
    mine = new Hello(node.id(), NodeId.random(node.random()), node.allowance());
  }

  void attach(Link link) {
    this.link = link;
  }

  Link link() {
    return Objects.requireNonNull(link);
  }

  /** Whom the other end claims to be, once it has said. */
  @Nullable NodeId claimedId() {
    return theirs == null ? null : theirs.id();
  }

  Hello peer() {
    return Objects.requireNonNull(theirs);
  }

  @Nullable GateCore dialler() {
    return dialler;
  }

  /** Tests whether the other end signed with a token. Any thread. */
  Predicate<Token> provenTokens() {
    return Objects.requireNonNull(provenTokens);
  }

  /** Closes a link that has not been chosen, with no word to the outcome. */
  void abandon() {
    if (!over && link != null) {
      link.close();
    }
    over = true;
  }

  void fail(String reason, boolean passing) {
    if (!over) {
      abandon();
      outcome.failed(this, reason, passing);
    }
  }

  @Override
  public void connected() {
    connected = true;
    speak();
  }

  @Override
  public void received(MemorySegment memory, long offset, int length) {
    LinkListener gate = chosenBy;
    if (gate != null) {
      gate.received(memory, offset, length);
    } else if (!over) {
      byte[] packet = new byte[Math.min(length, Greeting.LONGEST + 1)];
      MemorySegment.copy(memory, JAVA_BYTE, offset, packet, 0, packet.length);
      try {
        hear(ByteBuffer.wrap(packet).order(ByteOrder.LITTLE_ENDIAN));
        speak();
      } catch (MalformedException e) {
        fail("the peer sent " + e.getMessage(), false);
      }
    }
  }

  @Override
  public void writable() {
    if (chosenBy != null) {
      chosenBy.writable();
    } else {
      speak();
    }
  }

  @Override
  public void lost(String reason) {
    if (chosenBy != null) {
      chosenBy.lost(reason);
    } else {
      fail(reason, connected);
    }
  }

  private void hear(ByteBuffer packet) {
    byte[] access = new byte[Token.PROOF_BYTES];
    byte[] identity = new byte[Token.PROOF_BYTES];
    if (visitor != null || (theirs == null && dialler == null && DoorPacket.isOne(packet))) {
      receiveVisitor(DoorPacket.read(packet));
    } else if (theirs == null) {
      theirs = Greeting.readHello(packet);
      if (theirs.id().equals(mine.id()) || (dialler != null && !dialler.peer.equals(theirs.id()))) {
        fail("node " + theirs.id() + " answered there; the one in the URL may have ended", false);
      }
    } else if (provenTokens == null && Greeting.readProof(packet, access, identity)) {
      verify(theirs, access, identity);
    } else {
      obey(Greeting.readVerdict(packet));
    }
  }

  private void receiveVisitor(DoorPacket packet) {
    Door door = table.door;
    if (visitor == null && door != null) {
      visitor = door.knock();
    }
    DoorPacket reply = visitor == null ? new DoorPacket(Step.URL_ONLY) : visitor.answer(packet);
    reply.send(link());
    if (reply.step == Step.WELCOME) {
      abandon();
      table.proven(this);
    } else if (reply.step != Step.CHALLENGE) {
      fail("a visitor was turned away: " + reply.step, false);
    }
  }

  private void verify(Hello peer, byte[] access, byte[] identity) {
    byte[] statement = Greeting.identityStatement(peer, mine, access);
    Predicate<Token> signer = token -> token.signed(statement, identity);
    if (dialler != null
        ? signer.test(dialler.token())
        : table.context.token().signed(Greeting.accessStatement(peer, mine), access)) {
      provenTokens = signer;
    } else {
      refuse(Verdict.WRONG_TOKEN);
    }
  }

  private void obey(Verdict verdict) {
    if (verdict != Verdict.CHOSEN) {
      fail(explain(verdict), verdict == Verdict.DUPLICATE);
    } else if (provenTokens == null || !proofSent || decides()) {
      throw new MalformedException("a verdict out of turn");
    } else {
      GateCore gate = table.gateFor(this);
      if (gate == null) {
        fail("this node has no gate for it any more", false);
      } else {
        choose(gate);
      }
    }
  }

  /** Says whatever is due, as far as the link has room. */
  private void speak() {
    if (over || !connected) {
      return;
    }
    helloSent = helloSent || say(Greeting.hello(mine));
    if (!helloSent || theirs == null || (dialler == null && provenTokens == null)) {
      return;
    }
    if (!proofSent) {
      Verdict objection = table.objection(this, false);
      if (objection != null) {
        refuse(objection);
        return;
      }
      proofSent = say(proof(theirs));
    }
    if (proofSent && provenTokens != null && decides() && link().claim(8, claim)) {
      decide();
    }
  }

  private void decide() {
    GateCore gate;
    Verdict objection;
    // One step, so that node.gate(url) on another thread finds this gate or is found by it.
    synchronized (table) {
      objection = table.objection(this, true);
      gate = objection == null ? table.gateFor(this) : null;
    }
    Verdict verdict =
        gate != null ? Verdict.CHOSEN : Objects.requireNonNullElse(objection, Verdict.CLOSING);
    put(Greeting.verdict(verdict));
    if (gate == null) {
      fail(explain(verdict), verdict == Verdict.DUPLICATE);
    } else {
      choose(gate);
    }
  }

  private void choose(GateCore gate) {
    over = true;
    table.proven(this);
    chosenBy = gate.open(link().established(), driver, peer().allowance());
  }

  private void refuse(Verdict verdict) {
    say(Greeting.verdict(verdict));
    fail(explain(verdict), false);
  }

  private byte[] proof(Hello peer) {
    byte[] access =
        dialler == null
            ? new byte[Token.PROOF_BYTES]
            : dialler.token().sign(Greeting.accessStatement(mine, peer));
    byte[] statement = Greeting.identityStatement(mine, peer, access);
    return Greeting.proof(access, table.context.token().sign(statement));
  }

  private boolean decides() {
    return mine.id().compareTo(peer().id()) < 0;
  }

  private boolean say(byte[] packet) {
    if (!link().claim(packet.length, claim)) {
      return false;
    }
    put(packet);
    return true;
  }

  private void put(byte[] packet) {
    MemorySegment.copy(packet, 0, claim.memory(), JAVA_BYTE, claim.offset(), packet.length);
    link().send(packet.length, false);
  }

  private static String explain(Verdict verdict) {
    return switch (verdict) {
      case CHOSEN -> "the link was chosen";
      case DUPLICATE -> "another link already joins the two nodes";
      case WRONG_TOKEN -> "the token in the URL is not that node's";
      case TOO_MANY_GATES -> "the peer has reached its gate.limit";
      case CLOSING -> "the peer is closing";
    };
  }
}
