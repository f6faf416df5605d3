package io.nm4j.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import io.nm4j.Connection;
import io.nm4j.bridge.NodeAccess;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/**
 * A channel's outbound bytes. They are copied from the flushed buffers straight into the link. When
 * credit or room runs out, the next message is queued in the engine, and its completion resumes the
 * writing. A write succeeds only once its bytes are in the link. Owned by the event loop.
 */
final class ChannelWriter implements ChannelOutboundBuffer.MessageProcessor, WritableByteChannel {
  /** The longest message whose send completes without the peer's reading it. */
  private static final int MESSAGE_BYTES = 16 << 10;

  private static final int MAX_GATHERED_BYTES = 16 * MESSAGE_BYTES;
  private static final int MAX_GATHERED_PARTS = 1024;
  private static final NodeAccess ACCESS = NodeAccess.get();

  private final LoopNode node;
  private final LoopNode.Task onEvent;
  private final List<MemorySegment> parts = new ArrayList<>(0);
  private int gatheredBytes;
  private @Nullable Connection connection;
  private @Nullable Disposable queuedSend;
  private boolean waiting;
  private @Nullable Throwable failure;

  /** The bytes of the queued send that are still in the outbound buffer. */
  private int queuedBytes;

  /** What was written while the server had the channel in its backlog, until it has been sent. */
  private @Nullable ByteBuffer early;

  private Runnable afterEarly = () -> {};

  ChannelWriter(LoopNode node, LoopNode.Task onEvent) {
    this.node = node;
    this.onEvent = onEvent;
  }

  void start(Connection opened) {
    connection = opened;
    if (early != null) {
      queue(opened.send(early.flip()), 0);
    } else {
      afterEarly.run();
      onEvent.schedule();
    }
  }

  /** Whether writes have succeeded whose bytes are not in the link yet. */
  boolean holdsEarlyBytes() {
    return early != null;
  }

  void dropEarlyBytes() {
    early = null;
    node.earlyWriters.remove(this);
  }

  /** Why it can write no more, if that is so. */
  @Nullable Throwable failure() {
    return failure;
  }

  /** Lets go of the outbound buffer, and ends the connection once no early byte is left. */
  void finish(Consumer<Connection> end) {
    if (queuedSend != null && early == null) {
      queuedSend.dispose();
    }
    if (connection != null && early == null) {
      end.accept(connection);
    } else {
      afterEarly = () -> end.accept(Objects.requireNonNull(connection));
    }
  }

  /** Writes for up to so many rounds, and asks for another turn if there is more. */
  void write(ChannelOutboundBuffer out, int rounds) throws Exception {
    for (; !waiting && failure == null && !out.isEmpty(); rounds--) {
      if (rounds == 0) {
        onEvent.schedule();
        return;
      } else if (queuedBytes > 0) {
        int sent = queuedBytes;
        queuedBytes = 0;
        out.removeBytes(sent);
      } else if (connection == null) {
        if (!writeEarly(out)) {
          return;
        }
      } else if (out.current() instanceof FileRegion region) {
        writeRegion(out, region);
      } else {
        writeBuffers(out, connection);
      }
    }
  }

  /** Gathers one flushed message. */
  @Override
  public boolean processMessage(Object message) {
    if (!(message instanceof ByteBuf buffer)) {
      return false;
    }
    int count = Math.min(buffer.readableBytes(), MAX_GATHERED_BYTES - gatheredBytes);
    if (count > 0 && buffer.nioBufferCount() == 1) {
      parts.add(MemorySegment.ofBuffer(buffer.internalNioBuffer(buffer.readerIndex(), count)));
    } else if (count > 0) {
      for (ByteBuffer part : buffer.nioBuffers(buffer.readerIndex(), count)) {
        parts.add(MemorySegment.ofBuffer(part));
      }
    }
    gatheredBytes += count;
    return gatheredBytes < MAX_GATHERED_BYTES && parts.size() < MAX_GATHERED_PARTS;
  }

  /** For a file region, whose buffer is valid only during this call. */
  @Override
  public int write(ByteBuffer source) {
    if (waiting || failure != null || connection == null || !source.hasRemaining()) {
      return 0;
    }
    int sent =
        (int) ACCESS.trySendBytes(connection, new MemorySegment[] {MemorySegment.ofBuffer(source)});
    if (sent > 0) {
      source.position(source.position() + sent);
      return sent;
    }
    byte[] copy = new byte[Math.min(source.remaining(), MESSAGE_BYTES)];
    source.get(copy);
    queue(connection.send(copy), 0);
    return copy.length;
  }

  @Override
  public boolean isOpen() {
    return true;
  }

  /** The channel is closed by its pipeline, and not by a file region. */
  @Override
  public void close() {}

  private MemorySegment[] gather(ChannelOutboundBuffer out) throws Exception {
    gatheredBytes = 0;
    try {
      out.forEachFlushedMessage(this);
      return parts.toArray(new MemorySegment[parts.size()]);
    } finally {
      parts.clear();
    }
  }

  private void writeBuffers(ChannelOutboundBuffer out, Connection to) throws Exception {
    MemorySegment[] gathered = gather(out);
    long sent = ACCESS.trySendBytes(to, gathered);
    if (sent > 0 || gatheredBytes == 0) {
      out.removeBytes(sent);
    } else {
      queue(
          to.sendGathered(first(gathered, MESSAGE_BYTES)), Math.min(gatheredBytes, MESSAGE_BYTES));
    }
  }

  private void writeRegion(ChannelOutboundBuffer out, FileRegion region) throws IOException {
    if (region.transferred() < region.count()) {
      long sent = region.transferTo(this, region.transferred());
      if (sent > 0) {
        out.progress(sent);
      }
    }
    if (region.transferred() >= region.count() && !waiting && failure == null) {
      out.remove();
    }
  }

  /**
   * Stands in for a socket's send buffer, which takes bytes before the server has accepted. Returns
   * whether it took any.
   */
  private boolean writeEarly(ChannelOutboundBuffer out) throws Exception {
    ByteBuffer held = early == null ? ByteBuffer.allocate(MESSAGE_BYTES) : early;
    int before = held.position();
    for (MemorySegment part : first(gather(out), held.remaining())) {
      held.put(part.asByteBuffer());
    }
    int taken = held.position() - before;
    if (taken > 0) {
      early = held;
      node.earlyWriters.add(this);
    }
    out.removeBytes(taken);
    return taken > 0;
  }

  private void queue(Mono<Void> send, int bytes) {
    waiting = true;
    queuedBytes = bytes;
    queuedSend = send.subscribe(null, this::sent, () -> sent(null));
  }

  private void sent(@Nullable Throwable cause) {
    waiting = false;
    failure = cause;
    if (early != null) {
      dropEarlyBytes();
      afterEarly.run();
    }
    onEvent.schedule();
  }

  /** The segments that hold the first so many bytes of these. */
  private static MemorySegment[] first(MemorySegment[] all, long bytes) {
    List<MemorySegment> kept = new ArrayList<>();
    for (int i = 0; i < all.length && bytes > 0; i++) {
      kept.add(all[i].asSlice(0, Math.min(bytes, all[i].byteSize())));
      bytes -= all[i].byteSize();
    }
    return kept.toArray(MemorySegment[]::new);
  }
}
