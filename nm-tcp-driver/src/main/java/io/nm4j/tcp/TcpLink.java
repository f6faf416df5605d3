package io.nm4j.tcp;

import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.time.Timers;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * An established link. Owned by the engine.
 *
 * <p>A kernel sends keep-alive probes only on a connection with nothing in flight, and retransmits
 * for a quarter of an hour on any other. So beside the connection that carries packets there is a
 * sentinel that never carries anything, and whose probes find a cut path in mid-stream too.
 */
final class TcpLink implements Link {
  /** Enough to empty any socket's buffer, yet an end to a peer that never stops. */
  private static final int LAST_READS = 256;

  private enum State {
    OPEN,
    /** Cannot send any more; the listener is about to hear of it. */
    FAILING,
    /**
     * Closed by the engine. Closing the socket with input unread would reset it, and lose output.
     */
    LINGERING,
    ENDED
  }

  private final Links links;
  private final Connection packets;
  private final Connection sentinel;
  private final ReadBuffer.Reader reader = new ReadBuffer.Reader();
  private final Timers.Timer deadline;
  private State state = State.OPEN;
  private @Nullable LinkListener listener;
  private @Nullable WriteBuffer output;

  /** Whether the kernel left part of the output unwritten. */
  private boolean stalled;

  /** Whether the listener waits to hear of room. */
  private boolean refused;

  private String failure = "the peer closed its end, and the rest of its packets never came";

  TcpLink(Links links, Timers timers, Connection packets, Connection sentinel) {
    this.links = links;
    this.packets = packets;
    this.sentinel = sentinel;
    deadline = timers.timer(this::onDeadline);
    packets.await(OP_READ, this::poll);
    sentinel.await(OP_READ, this::onSentinel);
    links.add(this);
  }

  void start(LinkListener listener) {
    if (state == State.OPEN || state == State.FAILING) {
      this.listener = listener;
    }
  }

  @Override
  public boolean claim(int minimum, BufferClaim claim) {
    if (state != State.OPEN) {
      return false;
    }
    if (stalled) {
      refused = true;
      return false;
    }
    if (output == null) {
      output = links.takeBuffer();
    }
    if (output == null) {
      fail("no direct memory is left for a send buffer; raise -XX:MaxDirectMemorySize");
      return false;
    }
    output.lend(claim);
    return true;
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
      links.touch(this);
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
    } catch (IOException e) {
      lose(Connection.reason(e));
      return 1;
    }
  }

  /** Frees everything at once, and calls no listener. */
  void end() {
    if (state != State.ENDED) {
      state = State.ENDED;
      listener = null;
      deadline.cancel();
      dropOutput();
      packets.close();
      sentinel.close();
      links.remove(this);
    }
  }

  private int read() throws IOException {
    if (state == State.ENDED) {
      return 0;
    }
    ReadBuffer input = links.input;
    int bytes = input.fill(reader, packets.channel);
    if (bytes < 0) {
      throw new EOFException("the peer closed the TCP connection");
    }
    if (bytes == 0) {
      return 0;
    }
    links.touch(this);
    if (state == State.OPEN && deadline.isSet()) {
      deadline.setIn(links.timeoutNanos);
    }
    for (int length; listener != null && (length = input.next()) > 0; ) {
      listener.received(input.memory(), input.take(length), length);
    }
    if (listener == null) {
      input.discard();
    }
    return 1;
  }

  private void flush() {
    try {
      if (output != null && !output.flush(packets.channel)) {
        stall();
        return;
      }
      dropOutput();
      if (state == State.LINGERING) {
        packets.channel.shutdownOutput();
      }
    } catch (IOException e) {
      fail(Connection.reason(e));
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
    links.touch(this);
    if (refused && state == State.OPEN && listener != null) {
      refused = false;
      listener.writable();
    }
    return 1;
  }

  private void dropOutput() {
    if (output != null) {
      links.giveBack(output);
      output = null;
    }
    stopWaitingForRoom();
  }

  private void stopWaitingForRoom() {
    if (stalled) {
      stalled = false;
      packets.await(OP_READ);
    }
  }

  private void onSentinel() {
    try {
      int bytes = sentinel.channel.read(ByteBuffer.allocate(1));
      if (bytes > 0) {
        throw new ProtocolException("the peer sent data on the connection that stays idle");
      }
      if (bytes < 0) {
        // Its last packets may still be on their way, and from here on nothing probes the path.
        sentinel.close();
        if (!deadline.isSet()) {
          deadline.setIn(links.timeoutNanos);
        }
      }
    } catch (IOException e) {
      sentinel.close();
      fail("the TCP path to the peer failed: " + Connection.reason(e));
    }
  }

  /** Ends the link from a timer, as the caller may be one that must not call the listener. */
  private void fail(String reason) {
    if (state == State.OPEN) {
      state = State.FAILING;
      failure = reason;
      // The output may be on loan, so it stays until the end.
      stopWaitingForRoom();
      deadline.setIn(0);
    } else if (state == State.LINGERING) {
      end();
    }
  }

  private void onDeadline() {
    try {
      int reads = 0;
      while (listener != null && reads < LAST_READS && read() > 0) {
        reads++;
      }
      if (reads > 0 && state == State.OPEN) {
        // It was this process that paused, and the peer's last packets are still coming.
        deadline.setIn(links.timeoutNanos);
      } else if (reads == 0 || state != State.LINGERING) {
        lose(failure);
      }
    } catch (IOException e) {
      lose(state == State.FAILING ? failure : Connection.reason(e));
    }
  }

  private void lose(String reason) {
    LinkListener target = listener;
    end();
    if (target != null) {
      target.lost(reason);
    }
  }
}
