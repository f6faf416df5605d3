package io.nm4j.tcp;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.SocketChannel;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * A non-blocking socket under TLS. A read passes on every whole record that it took from the
 * socket, so the socket's readiness is the channel's. Owned by the engine.
 *
 * <p>It sends no closure alert: the gate's own CLOSE tells an end from a truncation.
 */
final class TlsChannel implements ByteChannel {
  /** More than any record takes, with its header. */
  static final int MAX_RECORD = 17 << 10;

  private static final int MAX_PLAINTEXT = 16 << 10;
  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

  /** Shared by a driver's links. On the heap, where the JDK's AES-GCM is fastest. */
  static final class Scratch {
    private final ByteBuffer sealed = ByteBuffer.allocate(8 * MAX_RECORD);
    private final ByteBuffer plain = ByteBuffer.allocate(MAX_RECORD);
  }

  private final SocketChannel socket;
  private final SSLEngine engine;
  private final ByteBuffer sealed;
  private final ByteBuffer plain;

  /** The start of a record whose end has not arrived. */
  private byte[] unread;

  /** Records that the kernel has not taken. */
  private ByteBuffer unsent = NOTHING;

  private @Nullable SSLException broken;

  TlsChannel(SocketChannel socket, TlsSession session, Scratch scratch) {
    this.socket = socket;
    engine = session.engine();
    unread = session.unread();
    sealed = scratch.sealed;
    plain = scratch.plain;
  }

  /** The target must have room for more than a record. */
  @Override
  public int read(ByteBuffer target) throws IOException {
    if (broken != null) {
      throw broken;
    }
    // A record is longer than its plaintext, so all that is read here fits the target.
    sealed.clear().limit(Math.min(sealed.capacity(), target.remaining())).put(unread);
    int arrived = socket.read(sealed);
    int before = target.position();
    try {
      open(sealed.flip(), target);
    } catch (SSLException e) {
      broken = new SSLException(TlsHandshake.describe(e), e);
      target.position(before);
      throw broken;
    }
    if (arrived > 0 || sealed.position() > 0) {
      unread = new byte[sealed.remaining()];
      sealed.get(unread);
    }
    return (arrived < 0 && target.position() == before) ? -1 : target.position() - before;
  }

  /** Returns the count of bytes that the kernel took, which includes those of TLS. */
  @Override
  public int write(ByteBuffer source) throws IOException {
    int written = unsent.hasRemaining() ? socket.write(unsent) : 0;
    while (source.hasRemaining() && isFlushed()) {
      sealed.clear();
      while (source.hasRemaining() && sealed.remaining() >= MAX_RECORD) {
        int bytes = Math.min(MAX_PLAINTEXT, source.remaining());
        plain.clear().put(0, source, source.position(), bytes).limit(bytes);
        source.position(source.position() + seal(plain, sealed));
      }
      written += socket.write(sealed.flip());
      unsent = sealed.hasRemaining() ? concat(NOTHING, sealed) : NOTHING;
    }
    unsent = isFlushed() ? NOTHING : unsent;
    return written;
  }

  /** Whether the kernel has all that was written. If not, write again when there is room. */
  boolean isFlushed() {
    return !unsent.hasRemaining();
  }

  @Override
  public boolean isOpen() {
    return socket.isOpen();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }

  private void open(ByteBuffer records, ByteBuffer target) throws SSLException {
    while (records.hasRemaining()) {
      SSLEngineResult result = engine.unwrap(records, plain.clear());
      target.put(plain.flip());
      if (result.getStatus() == SSLEngineResult.Status.BUFFER_UNDERFLOW
          && records.remaining() < MAX_RECORD) {
        return;
      } else if (result.getStatus() != SSLEngineResult.Status.OK) {
        throw new SSLException("the peer ended the session, or sent too long a record");
      } else if (result.getHandshakeStatus() == HandshakeStatus.NEED_TASK) {
        engine.getDelegatedTask().run();
      } else if (result.getHandshakeStatus() == HandshakeStatus.NEED_WRAP) {
        // A key update. It leaves before the next data, which is all that TLS asks.
        ByteBuffer update = ByteBuffer.allocate(MAX_RECORD);
        var _ = seal(NOTHING, update);
        unsent = concat(unsent, update.flip());
        if (unsent.remaining() > 2 * sealed.capacity()) {
          throw new SSLException("the peer asks for key updates without reading them");
        }
      }
    }
  }

  private int seal(ByteBuffer from, ByteBuffer to) throws SSLException {
    SSLEngineResult result = engine.wrap(from, to);
    if (result.getStatus() != SSLEngineResult.Status.OK) {
      throw new SSLException("TLS: the session has ended");
    }
    return result.bytesConsumed();
  }

  private static ByteBuffer concat(ByteBuffer first, ByteBuffer second) {
    return ByteBuffer.allocate(first.remaining() + second.remaining())
        .put(first.duplicate())
        .put(second)
        .flip();
  }
}
