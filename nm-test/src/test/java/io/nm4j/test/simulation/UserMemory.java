package io.nm4j.test.simulation;

import io.nm4j.GateClosedException;
import io.nm4j.LimitExceededException;
import io.nm4j.RegisteredBuffer;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * An actor's sources and targets: arrays, and slices of allocated buffers. Each is overwritten with
 * a marker at the first moment that the promises allow. A late read then delivers a damaged
 * message, and a late write destroys the marker.
 */
final class UserMemory {
  private static final byte MARKER = 'Z';
  private static final int MOST_BUFFERS = 8;
  private static final int MOST_OFFSET = 100;
  private static final MemorySegment MARKERS =
      MemorySegment.ofArray(new byte[Actor.LONGEST]).fill(MARKER);

  private final Actor actor;
  private final List<RegisteredBuffer> open = new ArrayList<>();

  /** Blocks of allocated buffers that hold the marker, and whose buffers may be used again. */
  private final List<Block> idle = new ArrayList<>();

  private final List<MemorySegment> markedArrays = new ArrayList<>();

  UserMemory(Actor actor) {
    this.actor = actor;
  }

  /** Memory for one operation. */
  Block take(int length) {
    // Allocated memory takes a path of its own mainly in large transfers.
    RegisteredBuffer buffer =
        actor.random.nextInt(length > 16_000 ? 2 : 16) == 0 ? idleBuffer() : null;
    return new Block(
        buffer,
        buffer == null
            ? MemorySegment.ofArray(new byte[length])
            : buffer.segment().asSlice(actor.random.nextInt(MOST_OFFSET), length));
  }

  /** A new buffer, or null if the node gives none. */
  RegisteredBuffer allocate(int size) {
    try {
      open.add(actor.host.node.allocate(size));
      return open.getLast();
    } catch (LimitExceededException e) {
      actor.ledger.check(actor.host.everOutOfMemory, "refused a buffer with no cause", actor);
      return null;
    } catch (GateClosedException e) {
      actor.ledger.check(!actor.isAlive(), "an open node refused a buffer", actor);
      return null;
    }
  }

  void close(RegisteredBuffer buffer) {
    if (open.remove(buffer)) {
      actor.host.submit(buffer::close);
    }
  }

  void closeAll() {
    check();
    idle.clear();
    List.copyOf(open).forEach(this::close);
  }

  void check() {
    markedArrays.forEach(this::checkMarker);
    idle.forEach(block -> checkMarker(block.segment));
  }

  private RegisteredBuffer idleBuffer() {
    if (idle.isEmpty()) {
      return open.size() < MOST_BUFFERS ? allocate(Actor.LONGEST + MOST_OFFSET) : null;
    }
    Block last = idle.removeLast();
    checkMarker(last.segment);
    return last.buffer;
  }

  private void checkMarker(MemorySegment segment) {
    boolean intact = segment.mismatch(MARKERS.asSlice(0, segment.byteSize())) < 0;
    actor.ledger.check(intact, "wrote to memory that it had given back", actor);
  }

  /** The source or target of one operation. */
  final class Block {
    final MemorySegment segment;

    /** Null for an array. */
    private final RegisteredBuffer buffer;

    private Block(RegisteredBuffer buffer, MemorySegment segment) {
      this.buffer = buffer;
      this.segment = segment;
    }

    /** Now and then closes the buffer, which must not disturb an operation that is under way. */
    void perhapsClose() {
      if (buffer != null && actor.random.nextInt(8) == 0) {
        idle.remove(this);
        close(buffer);
      }
    }

    /** Overwrites memory that the node must not touch again. */
    void reuse() {
      if (buffer == null) {
        markedArrays.add(segment.fill(MARKER));
      } else if (open.contains(buffer)) {
        segment.fill(MARKER);
        idle.add(this);
      }
    }

    /** Reuses a target once its operation has ended, and after {@code onEnd} has read it. */
    void reuseAfter(CheckedSubscriber<?> operation, Consumer<Throwable> onEnd) {
      operation.onCancel = this::reuseWhenIdle;
      operation.onEnd =
          error -> {
            onEnd.accept(error);
            if (error == null) {
              reuse();
            } else {
              reuseWhenIdle();
            }
          };
    }

    private void reuseWhenIdle() {
      if (buffer == null) {
        reuse();
        return;
      }
      CheckedSubscriber<Void> subscriber = actor.subscriber(null, "a wait for an idle buffer", 1);
      subscriber.mustEnd = true;
      subscriber.onEnd = _ -> reuse();
      buffer.onIdle().subscribe(subscriber);
      perhapsClose();
    }
  }
}
