package io.nm4j.tcp;

import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkCapabilities;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.LinkPeer;
import io.nm4j.core.driver.NetworkPath;
import io.nm4j.core.time.Timers;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * An established link. Owned by the engine.
 *
 * <p>A kernel sends TCP keepalives only on a connection with nothing in flight, and retransmits for
 * 15 minutes on any other. So the link has a second connection that never carries data, whose
 * keepalives detect a broken path even during a transfer. A link to a fixed address has none, and
 * relies on the {@link RetransmitMonitor}.
 */
final class TcpLink implements Link {
  /** Enough reads to empty any socket's buffer; the bound stops a peer that keeps sending. */
  private static final int LAST_READS = 256;

  /** A dying process closes both connections within this time of each other. */
  private static final long CLOSE_SKEW_NANOS = 20_000_000;

  private static final long CLOSED_BY_PEER = -1;

  private enum State {
    OPEN,
    /** Cannot send any more; the listener is about to be told. */
    FAILING,
    /**
     * Closed by the engine. Closing the socket with input unread would reset it, and lose output.
     */
    LINGERING,
    ENDED
  }

  /** Its place in the poller's list. */
  int index;

  private final TcpLinkPoller links;
  private final TcpConnection packets;
  private final @Nullable TcpConnection keepalive;
  private final ByteChannel stream;
  private final LinkPeer peer;
  private final @Nullable NetworkPath path;
  private final ReadBuffer.Reader reader = new ReadBuffer.Reader();
  private final RetransmitMonitor.Sender sender;
  private final Timers.Timer deadline;
  private State state = State.OPEN;
  private @Nullable LinkListener listener;
  private @Nullable WriteBuffer output;

  /** Whether the kernel left part of the output unwritten. */
  private boolean stalled;

  /** Whether a claim failed, so that the listener awaits {@code writable}. */
  private boolean claimFailed;

  /** Whether the listener awaits {@code caughtUp}. */
  private boolean backlogReported;

  private String failure = "the peer closed its end, and the rest of its packets never came";

  /** How long the path had not worked when the link failed, unless the peer closed it. */
  private long silentNanos = CLOSED_BY_PEER;

  /** Whether the keepalive connection ended in order, as it does when the peer's process ends. */
  private boolean peerClosed;

  TcpLink(
      TcpLinkPoller links,
      TcpConnection packets,
      @Nullable TcpConnection keepalive,
      @Nullable TlsSession tls) {
    this.links = links;
    this.packets = packets;
    this.keepalive = keepalive;
    Socket socket = packets.channel.socket();
    path =
        packets.handedOver
            ? null
            : Paths.between(socket.getLocalAddress(), socket.getInetAddress());
    stream =
        tls == null ? packets.channel : new TlsChannel(packets.channel, tls, links.tlsScratch());
    peer =
        new LinkPeer(
            (InetSocketAddress) socket.getRemoteSocketAddress(),
            tls == null ? null : tls.principal(),
            tls == null ? LinkPeer.UNKNOWN.binding() : tls.binding(),
            keepalive == null);
    sender = links.retransmits.new Sender(packets, this::onDataStuck);
    deadline = links.host.timers().timer(this::onDeadline);
    packets.await(OP_READ, this::poll);
    if (keepalive != null) {
      keepalive.await(OP_READ, () -> onKeepaliveReadable(keepalive));
    }
    if (tls != null && tls.unread().length > 0) {
      pollUntilEmpty();
    }
    links.add(this);
  }

  void start(LinkListener listener) {
    if (state == State.OPEN || state == State.FAILING) {
      this.listener = listener;
    }
  }

  @Override
  public void redirect(LinkListener next) {
    if (listener != null) {
      listener = next;
    }
  }

  @Override
  public @Nullable NetworkPath path() {
    return path;
  }

  @Override
  public LinkPeer peer() {
    return peer;
  }

  @Override
  public void abort() {
    resetOnClose();
    end();
  }

  @Override
  public LinkCapabilities capabilities() {
    return links.capabilities;
  }

  @Override
  public String remoteAddress() {
    return packets.remoteAddress();
  }

  @Override
  public boolean claim(int minimum, BufferClaim claim) {
    assert links.host.isEngineThread();
    if (state != State.OPEN) {
      return false;
    }
    if (stalled) {
      claimFailed = true;
      return false;
    }
    if (output == null) {
      try {
        output = links.buffers.acquire();
      } catch (OutOfMemoryError e) {
        fail("this process has no memory left for a send buffer", 0);
        return false;
      }
    }
    output.claim(claim);
    return true;
  }

  @Override
  public boolean hasBacklog() {
    boolean backlog = links.input.holdsPacketOf(reader);
    backlogReported |= backlog;
    return backlog;
  }

  @Override
  public void send(int length, boolean more) {
    if (state != State.OPEN || output == null) {
      return;
    }
    if (length > 0) {
      output.append(length);
    }
    if (!more || output.isFull()) {
      links.markActive(this);
      flush();
    }
  }

  @Override
  public void close() {
    listener = null;
    if (state == State.OPEN) {
      state = State.LINGERING;
      deadline.setIn(links.timeoutNanos);
      links.linger(this);
      flush();
    } else if (state == State.FAILING) {
      end();
    }
  }

  /** Writes what is left over and reads once. Returns a count of the work done. */
  int poll() {
    if (state == State.ENDED) {
      return 0;
    }
    int work = stalled ? resume() : 0;
    try {
      return work + read();
    } catch (EOFException e) {
      if (state == State.FAILING) {
        // A connection that was reset reads as ended afterwards. The deadline reports the cause.
        packets.await(0);
        return 0;
      }
      reportLoss(TcpConnection.reason(e));
      return 1;
    } catch (IOException e) {
      packets.await(0);
      failOnReset(e, silence(e));
      return 0;
    }
  }

  /** Frees everything at once, and calls no listener. */
  void end() {
    if (state != State.ENDED) {
      state = State.ENDED;
      listener = null;
      deadline.cancel();
      releaseOutput();
      packets.close();
      if (keepalive != null) {
        keepalive.close();
      }
      links.input.forget(reader);
      links.remove(this);
    }
  }

  /** Ends the stream that the peer reads. Unlike closing a channel, this needs no heap. */
  void hangUp() {
    try {
      packets.channel.shutdownOutput();
    } catch (IOException | OutOfMemoryError alreadyBroken) {
      // The peer's end has failed too.
    }
  }

  /** For input that the TLS handshake has read, and that so does not make the socket readable. */
  private void pollUntilEmpty() {
    links
        .host
        .timers()
        .timer(
            () -> {
              if (poll() > 0) {
                pollUntilEmpty();
              }
            })
        .setIn(0);
  }

  private int read() throws IOException {
    if (state == State.ENDED) {
      return 0;
    }
    TcpLink paused = links.paused;
    if (paused != null) {
      // Only part of one packet can move out of the read buffer, so another link's pause ends here.
      paused.deliver(/* mayPause= */ paused == this);
      return 1;
    }
    int bytes;
    try {
      bytes = links.input.fill(reader, stream);
    } catch (OutOfMemoryError e) {
      throw new IOException("this process has no memory left for a receive buffer", e);
    }
    if (bytes < 0) {
      throw new EOFException("the peer closed the TCP connection");
    }
    if (bytes == 0) {
      return 0;
    }
    links.markActive(this);
    if (state == State.OPEN && deadline.isSet()) {
      deadline.setIn(links.timeoutNanos);
    }
    deliver(/* mayPause= */ true);
    return 1;
  }

  /** Passes on the whole packets in the read buffer, which this link was the last to fill. */
  private void deliver(boolean mayPause) {
    ReadBuffer input = links.input;
    links.paused = null;
    try {
      boolean pause = false;
      for (int length; listener != null && (length = input.next()) > 0; ) {
        if (pause) {
          links.paused = this;
          return;
        }
        listener.received(input.memory(), input.take(length), length);
        pause = mayPause && listener != null && listener.wantsPause();
      }
    } catch (ProtocolException e) {
      reportLoss(TcpConnection.reason(e));
      return;
    }
    if (listener == null) {
      input.discard();
    } else if (backlogReported) {
      backlogReported = false;
      listener.caughtUp();
    }
  }

  private void flush() {
    try {
      if (output != null) {
        sender.wrote(output.flush(stream));
        if (!output.isFlushed()
            || (!output.isEmpty() && stream instanceof TlsChannel tls && !tls.isFlushed())) {
          stall();
          return;
        }
      }
      releaseOutput();
      if (state == State.LINGERING) {
        packets.channel.shutdownOutput();
      }
    } catch (IOException e) {
      failOnReset(e, 0);
    } catch (OutOfMemoryError e) {
      fail("this process has no memory left for a send buffer", 0);
    }
  }

  private void stall() {
    if (!stalled) {
      stalled = true;
      links.socketFull.increment();
      packets.await(OP_READ | OP_WRITE);
    }
  }

  private int resume() {
    flush();
    if (stalled) {
      return 0;
    }
    links.markActive(this);
    if (claimFailed && state == State.OPEN && listener != null) {
      claimFailed = false;
      listener.writable();
    }
    return 1;
  }

  private void releaseOutput() {
    if (output != null) {
      links.buffers.release(output);
      output = null;
    }
    stopAwaitingWritable();
  }

  private void stopAwaitingWritable() {
    if (stalled) {
      stalled = false;
      packets.await(OP_READ);
    }
  }

  private void onKeepaliveReadable(TcpConnection keepalive) {
    try {
      int bytes = keepalive.channel.read(ByteBuffer.allocate(1));
      if (bytes > 0) {
        throw new ProtocolException("the peer sent data on the connection that stays idle");
      }
      if (bytes < 0) {
        // Its last packets may still be in flight, and keepalives have ended, so set a deadline.
        keepalive.close();
        peerClosed = true;
        if (state == State.FAILING || !deadline.isSet()) {
          deadline.setIn(state == State.FAILING ? 0 : links.timeoutNanos);
        }
      }
    } catch (IOException e) {
      keepalive.close();
      fail("the TCP path to the peer failed: " + TcpConnection.reason(e), silence(e));
    }
  }

  private void onDataStuck() {
    // The end of the stream would wait behind the data, but a reset is small enough to pass.
    // The other connection ends in order, so the peer waits no longer for a new link than we do.
    packets.resetOnClose();
    fail(
        "the TCP path to the peer failed: data timed out unacknowledged; if small messages pass,"
            + " check the MTU along the path",
        links.retransmits.stuckNanos());
  }

  private void resetOnClose() {
    packets.resetOnClose();
    if (keepalive != null) {
      keepalive.resetOnClose();
    }
  }

  /** A dying process resets a connection with unread data too, so the other one must decide. */
  private void failOnReset(IOException e, long silent) {
    boolean undecided = state == State.OPEN && !peerClosed && keepalive != null;
    fail(TcpConnection.reason(e), silent);
    if (undecided) {
      deadline.setIn(CLOSE_SKEW_NANOS);
    }
  }

  /** How long the path was silent before a read failed. Java has no type for a reset. */
  private long silence(IOException e) {
    return (e instanceof SSLException || "Connection reset".equals(e.getMessage()))
        ? 0
        : links.keepaliveSilenceNanos;
  }

  /** Ends the link from a timer, because {@link Link} methods must not call the listener. */
  private void fail(String reason, long silent) {
    if (state == State.OPEN) {
      state = State.FAILING;
      failure = reason;
      silentNanos = silent;
      // The engine may hold a claim on the buffer, so it is kept until the link ends.
      stopAwaitingWritable();
      deadline.setIn(0);
    } else if (state == State.LINGERING) {
      end();
    }
  }

  private void onDeadline() {
    if (state == State.FAILING && keepalive != null && keepalive.channel.isOpen()) {
      onKeepaliveReadable(keepalive);
    }
    try {
      int reads = 0;
      while (listener != null && reads < LAST_READS && read() > 0) {
        reads++;
      }
      if (reads > 0 && state == State.OPEN) {
        // It was this process that paused, and the peer's last packets are still coming.
        deadline.setIn(links.timeoutNanos);
      } else if (reads == 0 || state != State.LINGERING) {
        reportLoss(failure);
      }
    } catch (IOException e) {
      reportLoss(state == State.FAILING ? failure : TcpConnection.reason(e));
    }
  }

  private void reportLoss(String reason) {
    LinkListener target = listener;
    boolean byPeer = peerClosed || silentNanos == CLOSED_BY_PEER;
    if (silentNanos == 0) {
      // An orderly close would tell the peer that this process has ended.
      resetOnClose();
    }
    end();
    if (target != null && byPeer) {
      target.lost(reason);
    } else if (target != null) {
      target.failed(reason, silentNanos);
    }
  }
}
