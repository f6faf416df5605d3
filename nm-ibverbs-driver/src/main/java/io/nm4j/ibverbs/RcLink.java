package io.nm4j.ibverbs;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkCapabilities;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.NetworkPath;
import io.nm4j.core.driver.Rdma;
import io.nm4j.udconnect.connect.QueuePairInfo;
import io.nm4j.udconnect.connect.RcEndpoint;
import io.nm4j.udconnect.connect.RefusedException;
import io.nm4j.udconnect.connect.Rejection;
import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.verbs.Gid;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.Status;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * One reliable connection, from its queue pair's creation to its end. A packet is one SEND, and a
 * SEND of no bytes and no immediate value is the FIN that closes the link in band. Owned by the
 * engine.
 */
final class RcLink implements Link, Rdma, RcEndpoint {
  private enum State {
    /** Unknown to the engine: spare, in a handshake, or preconnected. */
    INACTIVE,
    OPEN,
    /** Closed by the engine. Its last packets and its FIN are in flight. */
    CLOSING,
    /** Failed or closed; see {@link QueuePairDrainer}. Received packets are still delivered. */
    DRAINING
  }

  /** RDMA requests for 80 µs are in flight, and a message may be held up that long behind them. */
  private static final int WINDOWS_PER_SECOND = 12_500;

  private static final int MIN_WINDOW = 4 * REQUEST_BYTES;
  private static final int MAX_WINDOW = 32 * REQUEST_BYTES;
  private static final String PEER_CLOSED = "the peer closed the connection";

  final QueuePair queuePair;
  final SendQueue sends;
  final RcLinkTable.Owner owner;

  /** Whether it is queued for a {@link LinkListener#writable} call. */
  boolean waiting;

  /** Whether it is queued for {@link #returnCredits}. */
  boolean owesCredits;

  private final RcLinkTable connections;
  private final PacketCredits credits;
  private final QueuePairInfo info;
  private State state = State.INACTIVE;
  private @Nullable LinkListener listener;
  private String failure = "";
  private boolean awaitingFirstPacket = true;
  private boolean blocked;
  private boolean finSent;
  private boolean timedOut;
  private boolean keepaliveLate;
  private boolean completedSinceTick;
  private LinkCapabilities capabilities = LinkCapabilities.PACKETS_ONLY;
  private @Nullable Gid remoteGid;
  private int silentTicks;

  /** The ticks since the last completion, whatever the link waits for. */
  private int quietTicks;

  private int closingTicks;

  RcLink(
      RcLinkTable connections,
      RcLinkTable.Owner owner,
      QueuePair queuePair,
      QueuePairInfo info,
      SendQueue sends,
      PacketCredits credits) {
    this.owner = owner;
    this.credits = credits;
    this.connections = connections;
    this.queuePair = queuePair;
    this.info = info;
    this.sends = sends;
  }

  @Override
  public boolean claim(int minimum, BufferClaim claim) {
    assert connections.host.isEngineThread();
    if (state != State.OPEN) {
      return false;
    }
    try {
      if (sends.claim(claim)) {
        return true;
      }
      blocked = true;
      if (sends.isEmpty() && credits.maySend()) {
        connections.addWaiter(this);
      }
    } catch (VerbsException e) {
      fail(e);
    }
    return false;
  }

  @Override
  public void send(int length, boolean more) {
    if (state != State.OPEN) {
      sends.cancelClaim();
      return;
    }
    try {
      sends.send(length, more);
    } catch (VerbsException e) {
      fail(e);
    }
  }

  @Override
  public String remoteAddress() {
    return remoteGid == null ? "" : remoteGid.toString();
  }

  @Override
  public void redirect(LinkListener gate) {
    if (listener != null) {
      listener = gate;
    }
  }

  @Override
  public @Nullable NetworkPath path() {
    return remoteGid == null ? null : PortPair.path(owner.port().gid().gid(), remoteGid);
  }

  @Override
  public void abort() {
    listener = null;
    sends.cancelClaim();
    if (state == State.OPEN) {
      state = State.CLOSING;
      drain("closed", Rejection.UNKNOWN_CONNECTION);
    }
  }

  @Override
  public LinkCapabilities capabilities() {
    return capabilities;
  }

  @Override
  public Domain domain() {
    return connections.queuePairs.registrar;
  }

  @Override
  public int window() {
    return Math.clamp(
        owner.port().port.bitsPerSecond() / Byte.SIZE / WINDOWS_PER_SECOND, MIN_WINDOW, MAX_WINDOW);
  }

  @Override
  public void post(Request request, Completion completion) {
    assert connections.host.isEngineThread();
    try {
      sends.request(request, completion);
    } catch (VerbsException e) {
      fail(e);
    }
  }

  @Override
  public void close() {
    listener = null;
    sends.cancelClaim();
    if (state == State.OPEN) {
      state = State.CLOSING;
      continueClose();
    }
  }

  @Override
  public QueuePairInfo info() {
    return info;
  }

  @Override
  public void connect(ContextAddress remote, QueuePairInfo theirs) throws RefusedException {
    remoteGid = remote.gid();
    try {
      connections.queuePairs.connect(owner.port(), queuePair, info, remote, theirs);
      if (connections.queuePairs.readsIssued(theirs) > 0
          && connections.queuePairs.readsServed() > 0) {
        capabilities = new LinkCapabilities(PACKET_BYTES, false, this, null);
      }
    } catch (VerbsException e) {
      throw new RefusedException(Rejection.NO_PATH, String.valueOf(e.getMessage()));
    }
  }

  @Override
  public void accepted() {
    activate(null);
    LinkListener accepting = owner.offer(this);
    if (accepting == null) {
      close();
    } else if (state != State.CLOSING) {
      listener = accepting;
    }
  }

  @Override
  public void dropped(String reason) {
    drain(reason, null);
  }

  @Override
  public void timedOutAtPeer(String reason) {
    if (quietTicks <= 1) {
      // Our own packets pass, but the peer has used most of its time on a path that drops some.
      completedSinceTick = false;
      quietTicks = KeepaliveTiming.TICKS;
    }
    dropped(reason);
  }

  /** Starts to carry packets, and to send keepalives. */
  void activate(@Nullable LinkListener engineListener) {
    listener = engineListener;
    state = State.OPEN;
    connections.startKeepalives();
  }

  boolean isClosing() {
    return state == State.CLOSING;
  }

  void received(MemorySegment memory, long offset, int length) {
    completedSinceTick = true;
    if (awaitingFirstPacket) {
      awaitingFirstPacket = false;
      owner.firstPacket(this);
    }
    if (length == 0) {
      failure = PEER_CLOSED;
      drain(failure, null);
      reportLoss();
      return;
    }
    if (credits.packetReceived()) {
      connections.oweCredits(this);
    }
    if (listener != null) {
      listener.received(memory, offset, length);
    }
  }

  /** Takes the immediate value of a SEND, before its packet if it has one. */
  void grantReceived(int limit) {
    completedSinceTick = true;
    credits.limitReceived(limit);
    if (blocked) {
      connections.addWaiter(this);
    }
  }

  /** Sends the grant that is owed, unless a packet has carried it or the control slot is busy. */
  void returnCredits() {
    try {
      if (state == State.OPEN && credits.isGrantOwed() && !sends.controlPending()) {
        sends.postGrant();
      }
    } catch (VerbsException e) {
      fail(e);
    }
  }

  void sent(long id, Status status) {
    if (!sends.completed(id, status == Status.SUCCESS)) {
      return;
    }
    if (status != Status.SUCCESS) {
      fail(status);
      return;
    }
    completedSinceTick = true;
    if (state == State.CLOSING) {
      continueClose();
    } else if (blocked && credits.maySend()) {
      connections.addWaiter(this);
    }
    if (credits.isGrantOwed()) {
      connections.oweCredits(this);
    }
  }

  void writable() {
    blocked = false;
    if (state == State.OPEN && listener != null) {
      listener.writable();
    }
  }

  /** Runs ten times in {@code peer.timeout}. Returns whether it needs the next tick too. */
  boolean tick() {
    if (state != State.OPEN && state != State.CLOSING) {
      return false;
    }
    quietTicks = completedSinceTick ? 0 : quietTicks + 1;
    if (state == State.CLOSING && ++closingTicks > KeepaliveTiming.TICKS) {
      drain("the peer did not take the last packets", null);
    } else if (completedSinceTick) {
      completedSinceTick = false;
      silentTicks = 0;
      if (sends.holdsUnsignalledBuffers() && !sends.awaitsCompletion()) {
        postKeepalive();
      }
    } else if (!sends.awaitsCompletion()) {
      postKeepalive();
    } else if (sends.onlyKeepalivePending() && ++silentTicks >= KeepaliveTiming.KEEPALIVE_TICKS) {
      // Some devices wait several times as long as they were asked to.
      fail(Status.RETRY_EXCEEDED);
    }
    return true;
  }

  /** Tells the listener when a keepalive has been unanswered for a tick, and when that ends. */
  void reportLateKeepalive() {
    if (keepaliveLate != (silentTicks > 0)) {
      keepaliveLate = !keepaliveLate;
      pathChanged(!keepaliveLate);
    }
  }

  void fail(Status status) {
    timedOut |= status == Status.RETRY_EXCEEDED && state != State.DRAINING;
    fail(
        switch (status) {
          case RETRY_EXCEEDED ->
              "its RDMA device stopped answering: the process died or the path is cut";
          case FLUSHED -> "the RDMA device stopped the connection";
          default -> "the RDMA device reported " + status;
        });
  }

  void fail(String reason) {
    // After our own close no disconnect is sent: the peer's keepalives detect the failure.
    Rejection why = timedOut ? Rejection.TIMED_OUT : Rejection.UNKNOWN_CONNECTION;
    drain(reason, state == State.CLOSING ? null : why);
  }

  /** Tells the engine, if it still listens, that nothing more will come. */
  void reportLoss() {
    LinkListener last = listener;
    listener = null;
    if (last != null && failure.equals(PEER_CLOSED)) {
      last.lost(failure);
    } else if (last != null) {
      // A link whose packets wait for a paused peer is quiet too, but its path works.
      int ticks = Math.min(completedSinceTick ? 0 : quietTicks + 1, KeepaliveTiming.TICKS - 2);
      last.failed(failure, (ticks + 1) * connections.tickNanos);
    }
  }

  void pathChanged(boolean up) {
    if (state == State.OPEN && listener != null) {
      listener.pathChanged(up);
    }
  }

  private void fail(VerbsException e) {
    fail(String.valueOf(e.getMessage()));
  }

  private void postKeepalive() {
    try {
      sends.postKeepalive();
    } catch (VerbsException e) {
      fail(e);
    }
  }

  /** Takes the next step of closing. The FIN waits for a pending keepalive, whose slot it needs. */
  private void continueClose() {
    try {
      sends.flush();
      if (sends.controlPending()) {
        return;
      }
      if (finSent) {
        drain("closed", null);
      } else {
        finSent = true;
        sends.postFin();
      }
    } catch (VerbsException e) {
      fail(e);
    }
  }

  private void drain(String reason, @Nullable Rejection tellPeer) {
    if (state != State.DRAINING) {
      if (state == State.OPEN && !reason.equals(PEER_CLOSED)) {
        connections.failures.increment();
      }
      state = State.DRAINING;
      failure = reason;
      connections.drain(this, tellPeer);
    }
  }
}
