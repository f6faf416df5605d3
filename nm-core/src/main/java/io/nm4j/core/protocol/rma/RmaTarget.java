package io.nm4j.core.protocol.rma;

import static io.nm4j.core.wire.Frame.WORD;

import io.nm4j.core.driver.Rdma.Operation;
import io.nm4j.core.strategy.PacketWriter;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Serves a peer's operations on this node's windows where no device does, and answers them in
 * order. Owned by the engine.
 */
public final class RmaTarget {
  /** How many requests a peer may have unanswered. */
  static final int MAX_REQUESTS = 32;

  private static final VarHandle LONG = ValueLayout.JAVA_LONG.varHandle();

  private final RmaEndpoint gate;
  private final ArrayDeque<Answer> answers = new ArrayDeque<>(0);

  /** A GET is read when its answer is written, so that waiting answers hold no data. */
  private record Answer(
      int type, boolean allowed, long window, long offset, int length, long old) {}

  RmaTarget(RmaEndpoint gate) {
    this.gate = gate;
  }

  static int frameType(Operation operation) {
    return switch (operation) {
      case READ -> Frame.GET;
      case WRITE -> Frame.PUT;
      case ADD -> Frame.ADD;
      case SWAP -> Frame.SWAP;
    };
  }

  /** The payload of a request for this many bytes of a window. */
  public static int payloadBytes(int type, int length) {
    return switch (type) {
      case Frame.PUT -> length;
      case Frame.GET -> 0;
      default -> 2 * Long.BYTES;
    };
  }

  /** Serves a request whose payload is at {@code payload}. */
  public void serve(
      int type, long window, long offset, int length, MemorySegment memory, long payload) {
    if (gate.linkClosed || gate.ended != null) {
      return;
    }
    boolean atomic = type == Frame.ADD || type == Frame.SWAP;
    if (answers.size() == MAX_REQUESTS || (atomic && length != Long.BYTES)) {
      throw new MalformedException("an access of the wrong length, or one too many");
    }
    MemorySegment pages = pages(window, offset, length, type != Frame.GET);
    if (atomic && (offset % Long.BYTES != 0 || !gate.exports().servesAtomics(window))) {
      pages = null;
    }
    long old = 0;
    if (pages != null && type == Frame.PUT) {
      MemorySegment.copy(memory, payload, pages, offset, length);
    } else if (pages != null && atomic) {
      long operand = memory.get(WORD, payload);
      long swap = memory.get(WORD, payload + Long.BYTES);
      old =
          type == Frame.ADD
              ? (long) LONG.getAndAdd(pages, offset, operand)
              : (long) LONG.compareAndExchange(pages, offset, operand, swap);
    }
    answers.add(new Answer(type, pages != null, window, offset, length, old));
    gate.scheduleWrite.run();
  }

  boolean write(PacketWriter writer) {
    Answer next;
    while ((next = answers.peek()) != null) {
      boolean get = next.type == Frame.GET;
      MemorySegment pages = get ? pages(next.window, next.offset, next.length, false) : null;
      boolean allowed = next.allowed && (!get || pages != null);
      int length = allowed && next.type != Frame.PUT ? next.length : 0;
      long at = writer.begin(Frame.RESULT, allowed ? 1 : 0, length, 0, 0, length);
      if (at < 0) {
        return false;
      }
      if (pages != null) {
        MemorySegment.copy(pages, next.offset, writer.memory(), at, length);
      } else if (length != 0) {
        writer.memory().set(WORD, at, next.old);
      }
      writer.end(length);
      answers.remove();
    }
    return true;
  }

  private @Nullable MemorySegment pages(long id, long offset, int length, boolean written) {
    MemoryWindow window = gate.exports().window(id);
    if (window == null || (written && !window.writable)) {
      return null;
    }
    MemorySegment pages = window.region.pages.all();
    return offset >= 0 && offset <= pages.byteSize() - length ? pages : null;
  }
}
