package io.nm4j.ibverbs;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkCapabilities;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.Rdma;
import io.nm4j.udconnect.connect.RcEnd;
import io.nm4j.udconnect.connect.RefusedException;
import io.nm4j.udconnect.connect.Rejection;
import io.nm4j.udconnect.connect.Terms;
import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.Status;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * One reliable connection, from its queue pair's creation to its end. A packet is one SEND, and a
 * SEND of no bytes is the farewell that closes the link in band. Owned by the engine.
 */
final class RcLink implements Link, Rdma, RcEnd {
  private enum State {
    /** Unknown to the engine: spare, in a handshake, or joined ahead of use. */
    HIDDEN,
    OPEN,
    /** Closed by the engine. Its last packets and its farewell are on their way. */
    CLOSING,
    /**
     * Failed or finished, and with {@link Retirement}. Packets that arrived are still delivered.
     */
    RETIRING
  }

  private static final String FAREWELL = "the peer closed the connection";

  final QueuePair queuePair;
  final SendQueue sends;

  /** Whether it is in the line of links to tell that they are writable. */
  boolean inLine;

  private final Connections connections;
  private final Terms terms;
  private State state = State.HIDDEN;
  private @Nullable LinkListener listener;
  private String failure = "";
  private boolean unheard = true;
  private boolean blocked;
  private boolean farewellSent;
  private boolean alive;
  private LinkCapabilities capabilities = LinkCapabilities.PACKETS_ONLY;
  private int silentTicks;
  private int closingTicks;

  RcLink(Connections connections, QueuePair queuePair, Terms terms, SendQueue sends) {
    this.connections = connections;
    this.queuePair = queuePair;
    this.terms = terms;
    this.sends = sends;
  }

  @Override
  public boolean claim(int minimum, BufferClaim claim) {
    if (state != State.OPEN) {
      return false;
    }
    try {
      if (sends.claim(claim)) {
        return true;
      }
      blocked = true;
      if (sends.isEmpty()) {
        connections.line(this);
      }
    } catch (VerbsException e) {
      fail(e);
    }
    return false;
  }

  @Override
  public void send(int length, boolean more) {
    if (state != State.OPEN) {
      sends.cancelLoan();
      return;
    }
    try {
      sends.send(length, more);
    } catch (VerbsException e) {
      fail(e);
    }
  }

  @Override
  public LinkCapabilities capabilities() {
    return capabilities;
  }

  @Override
  public Domain domain() {
    return connections.queuePairs.userMemory;
  }

  @Override
  public void post(Request request, Completion completion) {
    try {
      sends.request(request, completion);
    } catch (VerbsException e) {
      fail(e);
    }
  }

  @Override
  public void close() {
    listener = null;
    sends.cancelLoan();
    if (state == State.OPEN) {
      state = State.CLOSING;
      sayFarewell();
    }
  }

  @Override
  public Terms terms() {
    return terms;
  }

  @Override
  public void join(ContextAddress remote, Terms theirs) throws RefusedException {
    try {
      connections.queuePairs.join(queuePair, terms, remote, theirs);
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
    show(null);
    LinkListener accepting = connections.offer(this);
    if (accepting == null) {
      close();
    } else if (state != State.CLOSING) {
      listener = accepting;
    }
  }

  @Override
  public void dropped(String reason) {
    retire(reason, false);
  }

  /** Starts to carry packets, and to watch the peer. */
  void show(@Nullable LinkListener engine) {
    listener = engine;
    state = State.OPEN;
    connections.shown();
  }

  boolean isClosing() {
    return state == State.CLOSING;
  }

  void received(MemorySegment memory, long offset, int length) {
    alive = true;
    if (unheard) {
      unheard = false;
      connections.firstHeard(this);
    }
    if (length == 0) {
      failure = FAREWELL;
      retire(failure, false);
      reportLoss();
    } else if (listener != null) {
      listener.received(memory, offset, length);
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
    alive = true;
    if (state == State.CLOSING) {
      sayFarewell();
    } else if (blocked) {
      connections.line(this);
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
    if (state == State.CLOSING && ++closingTicks > Liveness.TICKS) {
      retire("the peer did not take the last packets", false);
    } else if (alive) {
      alive = false;
      silentTicks = 0;
      if (sends.hoardsBuffers() && !sends.awaitsCompletion()) {
        probe();
      }
    } else if (!sends.awaitsCompletion()) {
      probe();
    } else if (!farewellSent
        && sends.onlyControlPending()
        && ++silentTicks >= Liveness.PROBE_TICKS) {
      // Some devices wait several times as long as they were asked to.
      fail(Status.RETRY_EXCEEDED);
    }
    return true;
  }

  void fail(Status status) {
    fail(
        switch (status) {
          case RETRY_EXCEEDED ->
              "its RDMA device stopped answering: the process died or the path is cut";
          case FLUSHED -> "the RDMA device stopped the connection";
          default -> "the RDMA device reported " + status;
        });
  }

  void fail(String reason) {
    // A peer whose link we closed hears of it soon enough from its own probes.
    retire(reason, state != State.CLOSING);
  }

  /** Tells the engine, if it still listens, that nothing more will come. */
  void reportLoss() {
    LinkListener last = listener;
    listener = null;
    if (last != null) {
      last.lost(failure);
    }
  }

  private void fail(VerbsException e) {
    fail(String.valueOf(e.getMessage()));
  }

  private void probe() {
    try {
      sends.probe();
    } catch (VerbsException e) {
      fail(e);
    }
  }

  /** Takes the next step of closing. A pending probe holds the place that the farewell needs. */
  private void sayFarewell() {
    try {
      sends.flush();
      if (sends.controlPending()) {
        return;
      }
      if (farewellSent) {
        retire("closed", false);
      } else {
        farewellSent = true;
        sends.farewell();
      }
    } catch (VerbsException e) {
      fail(e);
    }
  }

  private void retire(String reason, boolean tellPeer) {
    if (state != State.RETIRING) {
      if (state == State.OPEN && !reason.equals(FAREWELL)) {
        connections.countFailure();
      }
      state = State.RETIRING;
      failure = reason;
      connections.retire(this, tellPeer);
    }
  }
}
