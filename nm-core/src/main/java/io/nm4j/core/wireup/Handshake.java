package io.nm4j.core.wireup;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.LinkPeer;
import io.nm4j.core.gate.ChosenLink;
import io.nm4j.core.gate.GateContext;
import io.nm4j.core.gate.GateEndpoint;
import io.nm4j.core.gate.GateRails;
import io.nm4j.core.gate.GateTable;
import io.nm4j.core.protocol.BudgetAccount;
import io.nm4j.core.spi.ConnectFailure;
import io.nm4j.core.spi.GateEvent.Kind;
import io.nm4j.core.wire.Contact;
import io.nm4j.core.wire.CreditLimits;
import io.nm4j.core.wire.Feature;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.core.wire.NodeId;
import io.nm4j.core.wireup.BootstrapPacket.Step;
import io.nm4j.core.wireup.HandshakePacket.Hello;
import io.nm4j.core.wireup.HandshakePacket.Verdict;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Authenticates one link and decides whether it serves a gate. If it does, the link's events are
 * passed to that gate from then on. Owned by the engine.
 *
 * <p>Both ends send HELLO. An end that dialled proves the other's token, and each end proves its
 * own. The end with the lower id then sends the verdict, so two nodes that dial each other agree on
 * one link before any data moves. The steps are the same whether one end dialled or both did.
 */
final class Handshake implements LinkListener {
  /** Is told, once at most, why a link was not chosen. */
  interface FailureListener {
    /** {@code retry} says that the peer was there, so that another try may work. */
    void failed(Handshake handshake, String reason, ConnectFailure.Cause cause, boolean retry);
  }

  /** The gate that dialled, and the token in its URL. */
  record Origin(GateEndpoint gate, AccessToken token) {}

  final String driver;

  private final Wireup wireup;
  private final GateTable gates;
  private final @Nullable Origin origin;
  private final FailureListener onFailure;
  private final Hello mine;
  private final BufferClaim claim = new BufferClaim();
  private @Nullable Link link;
  private @Nullable Hello theirs;

  /** Tests, on any thread, whether the other end signed with the token of a URL. */
  private @Nullable Predicate<Contact> holdsToken;

  private @Nullable LinkListener gateListener;
  private @Nullable BootstrapServer bootstrapServer;
  private BootstrapServer.@Nullable Session bootstrap;
  private String remoteAddress = "";

  /** The credit that this end grants, from its PROOF until a gate takes it over. */
  private @Nullable BudgetAccount account;

  /** The credit that the other end's PROOF grants, if budgets are variable. */
  private int grantedBudget;

  /** Whether the caller has looked this node up. It may then open its gate on the same link. */
  private boolean urlGiven;

  private boolean peerDialled;
  private boolean connected;
  private boolean helloSent;
  private boolean proofSent;
  private boolean over;

  /** The origin is null for a link that was accepted. */
  Handshake(Wireup wireup, String driver, @Nullable Origin origin, FailureListener onFailure) {
    this.wireup = wireup;
    this.driver = driver;
    this.origin = origin;
    this.onFailure = onFailure;
    gates = wireup.gates;
    bootstrapServer = wireup.bootstrap;
    GateContext node = wireup.node;
    mine =
        Hello.of(
            node.id(), node.random(), node.features(), BudgetAccount.announce(node.protocols()));
  }

  void attach(Link link) {
    this.link = link;
  }

  /** Answers a look-up on this link in place of the node's own fixed address. */
  void answerLookUpWith(BootstrapServer server) {
    bootstrapServer = server;
  }

  boolean hasGivenUrl() {
    return urlGiven;
  }

  /** The id in the other end's HELLO, once that has come. */
  @Nullable NodeId claimedId() {
    return theirs == null ? null : theirs.id();
  }

  /** Whether only the peer's process has yet to answer, and its death would be noticed. */
  boolean awaitsLivingPeer() {
    return !over && (connected || link().isAcceptedByPeerHost());
  }

  /** The other end of the link; empty until it has connected. */
  String remoteAddress() {
    return remoteAddress;
  }

  /** Closes a link that has not been chosen, and does not tell the failure listener. */
  void abandon() {
    if (!over && link != null) {
      link.close();
    }
    if (!over && account != null) {
      account.release();
    }
    over = true;
  }

  void fail(String reason, boolean retry) {
    fail(reason, ConnectFailure.Cause.OTHER, retry);
  }

  @Override
  public void connected() {
    connected = true;
    remoteAddress = link().remoteAddress();
    sendWhatIsDue();
  }

  @Override
  public void received(MemorySegment memory, long offset, int length) {
    LinkListener gate = gateListener;
    if (gate != null) {
      gate.received(memory, offset, length);
    } else if (!over) {
      try {
        read(HandshakePacket.copyOf(memory, offset, length));
        sendWhatIsDue();
      } catch (MalformedException e) {
        reportRefusal("it sent " + e.getMessage());
        fail("the peer sent " + e.getMessage(), false);
      }
    }
  }

  @Override
  public boolean wantsPause() {
    return gateListener != null && gateListener.wantsPause();
  }

  @Override
  public void caughtUp() {
    if (gateListener != null) {
      gateListener.caughtUp();
    }
  }

  @Override
  public void writable() {
    if (gateListener != null) {
      gateListener.writable();
    } else {
      sendWhatIsDue();
    }
  }

  @Override
  public void lost(String reason) {
    if (gateListener != null) {
      gateListener.lost(reason);
    } else if (urlGiven && theirs == null) {
      abandon();
      wireup.finished(this);
    } else {
      fail(reason, connected);
    }
  }

  @Override
  public void refused(String reason) {
    fail(reason, ConnectFailure.Cause.TLS, false);
  }

  private void read(ByteBuffer packet) {
    byte[] access = new byte[AccessToken.PROOF_BYTES];
    byte[] identity = new byte[AccessToken.PROOF_BYTES];
    if (bootstrap != null
        || (theirs == null && origin == null && !urlGiven && BootstrapPacket.isOne(packet))) {
      serveBootstrap(BootstrapPacket.read(packet));
    } else if (theirs == null) {
      theirs = HandshakePacket.readHello(packet);
      NodeId id = theirs.id();
      if (id.equals(mine.id()) || (origin != null && !origin.gate.peer().equals(id))) {
        fail("node " + id + " answered there; the one in the URL may have ended", false);
      }
    } else if (holdsToken == null && HandshakePacket.isJoin(packet)) {
      joinReceived(theirs, HandshakePacket.readJoin(packet));
    } else if (holdsToken == null && HandshakePacket.readProof(packet, access, identity)) {
      peerDialled = !Arrays.equals(access, new byte[access.length]);
      grantedBudget = HandshakePacket.budgetOfProof(packet);
      verify(theirs, access, identity);
    } else {
      verdictReceived(HandshakePacket.readVerdict(packet));
    }
  }

  private void serveBootstrap(BootstrapPacket packet) {
    if (gates.isClosed()) {
      fail("this node is closing", false);
      return;
    }
    if (bootstrap == null && bootstrapServer != null) {
      bootstrap = bootstrapServer.new Session();
    }
    if (bootstrap == null) {
      sendBootstrap(new BootstrapPacket(Step.URL_ONLY));
    } else {
      bootstrap.answer(packet, link().peer(), this::sendBootstrap);
    }
  }

  private void sendBootstrap(BootstrapPacket reply) {
    if (over) {
      return;
    }
    if (!trySend(reply.encode())) {
      fail("the peer sent a greeting without reading ours", false);
    } else if (reply.step == Step.URL) {
      bootstrap = null;
      urlGiven = true;
    } else if (bootstrap == null || !bootstrap.expectsAnotherProof()) {
      reportRefusal(
          reply.step == Step.WRONG_SECRET
              ? "its secret is not this node's"
              : "it called a fixed address, and this node has neither tcp.port nor a secret set");
      fail("a caller of the fixed address was refused: " + reply.step, false);
    }
  }

  /** The link is to be a rail of a gate that is open already. */
  private void joinReceived(Hello peer, HandshakePacket.Join join) {
    if (origin != null || !helloSent) {
      fail("the peer's own dial crossed this one", true);
      return;
    }
    for (GateRails gate : gates.railsTo(peer.id())) {
      if (RailHandshake.proves(gate, link(), join, peer, mine)) {
        new RailHandshake(wireup.node, gate, peer.id(), driver, mine, _ -> railHandshakeEnded())
            .answer(link(), peer, join);
        return;
      }
    }
    refuse(Verdict.NO_SUCH_GATE);
  }

  private void railHandshakeEnded() {
    over = true;
    wireup.finished(this);
  }

  private void verify(Hello peer, byte[] access, byte[] identity) {
    byte[] statement = HandshakePacket.identityStatement(peer, mine, access);
    LinkPeer other = link().peer();
    if (origin != null
        ? origin.token.boundTo(other).signed(statement, identity)
        : wireup.token.boundTo(other).signed(HandshakePacket.accessStatement(peer, mine), access)) {
      holdsToken =
          contact -> new AccessToken(contact.token()).boundTo(other).signed(statement, identity);
    } else {
      refuse(Verdict.WRONG_TOKEN);
    }
  }

  private void verdictReceived(Verdict verdict) {
    if (verdict != Verdict.CHOSEN) {
      fail(verdict);
    } else if (holdsToken == null || !proofSent || decides()) {
      throw new MalformedException("a verdict out of turn");
    } else {
      GateEndpoint gate = findGate();
      if (gate == null) {
        fail("this node has no gate for it any more", false);
      } else {
        choose(gate);
      }
    }
  }

  /** Sends the next packets of the handshake, for as long as the link has room. */
  private void sendWhatIsDue() {
    if (over || !connected) {
      return;
    }
    helloSent = helloSent || trySend(HandshakePacket.hello(mine));
    if (!helloSent || theirs == null || (origin == null && holdsToken == null)) {
      return;
    }
    if (!proofSent) {
      Verdict refusal = refusal(false);
      if (refusal != null) {
        refuse(refusal);
        return;
      }
      proofSent = trySend(proof(theirs));
    }
    if (proofSent && holdsToken != null && decides() && link().claim(8, claim)) {
      decide();
    }
  }

  private void decide() {
    GateEndpoint gate;
    Verdict refusal;
    // Under one lock, so that node.gate(url) on another thread cannot make a second gate.
    synchronized (gates) {
      refusal = refusal(true);
      gate = refusal == null ? findGate() : null;
    }
    Verdict verdict =
        gate != null ? Verdict.CHOSEN : Objects.requireNonNullElse(refusal, Verdict.CLOSING);
    sendClaimed(HandshakePacket.verdict(verdict));
    if (gate == null) {
      fail(verdict);
    } else {
      choose(gate);
    }
  }

  /** Why this link should get no gate, if there is a reason. */
  private @Nullable Verdict refusal(boolean deciding) {
    if (gates.isClosed()) {
      return Verdict.CLOSING;
    }
    NodeId id = peer().id();
    if (origin != null || gates.unconnected(id, Objects.requireNonNull(holdsToken)) != null) {
      return null;
    }
    if (gates.hasOpenGate(id)) {
      return deciding ? Verdict.DUPLICATE : null;
    }
    // A peer with a fixed budget cannot be given less than HELLO said.
    boolean noRoom =
        account == null
            && !hasVariableBudget()
            && !id.isStatusClient()
            && wireup.node.protocols().budget().isFullOfUnread();
    return noRoom || gates.isFull(id) ? Verdict.TOO_MANY_GATES : null;
  }

  private @Nullable GateEndpoint findGate() {
    return origin != null
        ? origin.gate
        : gates.accept(peer().id(), Objects.requireNonNull(holdsToken));
  }

  private void choose(GateEndpoint gate) {
    over = true;
    wireup.finished(this);
    CreditLimits granted =
        hasVariableBudget()
            ? new CreditLimits(peer().limits().window(), grantedBudget)
            : peer().limits();
    Link chosen = link().established();
    int features = mine.features() & peer().features();
    boolean hasRails =
        Feature.RAILS.isIn(features)
            && chosen.path() != null
            && !mine.id().isStatusClient()
            && !peer().id().isStatusClient();
    byte[] railKey = hasRails ? railKey() : new byte[0];
    gateListener =
        gate.open(
            new ChosenLink(
                chosen, driver, granted, Objects.requireNonNull(account), features, railKey));
    chosen.redirect(gateListener);
  }

  /** Made with the token of the node that was dialled, or of the lower id if both were. */
  private byte[] railKey() {
    AccessToken token = origin == null || (peerDialled && decides()) ? wireup.token : origin.token;
    return token.sign(HandshakePacket.railKeyStatement(mine, peer()));
  }

  private void refuse(Verdict verdict) {
    trySend(HandshakePacket.verdict(verdict));
    fail(verdict);
  }

  /** Reports a caller that is turned away. The gate that dialled reports for its own links. */
  private void reportRefusal(String reason) {
    if (origin == null && !over) {
      String peer = theirs == null ? "" : theirs.id().toString();
      wireup.node.events().publish(Kind.REFUSED, peer, driver, remoteAddress, reason);
    }
  }

  private void fail(Verdict verdict) {
    if (verdict == Verdict.WRONG_TOKEN) {
      reportRefusal("the token in its URL is not this node's");
    } else if (verdict == Verdict.TOO_MANY_GATES) {
      reportRefusal("this node has reached its gate.limit");
    }
    fail(verdict.reason, verdict.cause, verdict == Verdict.DUPLICATE);
  }

  private void fail(String reason, ConnectFailure.Cause cause, boolean retry) {
    if (bootstrap != null && bootstrap.isBetweenProofs()) {
      reportRefusal("it proved none of this node's secrets");
    }
    if (!over) {
      abandon();
      onFailure.failed(this, reason, cause, retry);
    }
  }

  private byte[] proof(Hello peer) {
    byte[] access =
        origin == null
            ? new byte[AccessToken.PROOF_BYTES]
            : origin.token.boundTo(link().peer()).sign(HandshakePacket.accessStatement(mine, peer));
    byte[] statement = HandshakePacket.identityStatement(mine, peer, access);
    if (account == null) {
      account =
          new BudgetAccount(wireup.node.protocols(), hasVariableBudget(), mine.limits().budget());
    }
    return HandshakePacket.proof(
        hasVariableBudget() ? account.budget() : 0,
        access,
        wireup.token.boundTo(link().peer()).sign(statement));
  }

  private boolean hasVariableBudget() {
    return Feature.VARIABLE_BUDGET.isIn(mine.features() & peer().features());
  }

  private boolean decides() {
    return mine.id().compareTo(peer().id()) < 0;
  }

  private boolean trySend(byte[] packet) {
    return HandshakePacket.trySend(link(), packet);
  }

  private void sendClaimed(byte[] packet) {
    MemorySegment.copy(packet, 0, claim.memory(), JAVA_BYTE, claim.offset(), packet.length);
    link().send(packet.length, false);
  }

  private Link link() {
    return Objects.requireNonNull(link);
  }

  private Hello peer() {
    return Objects.requireNonNull(theirs);
  }
}
