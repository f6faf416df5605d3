package io.nm4j.cli.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.Node;
import io.nm4j.RegisteredBuffer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Native memory for the messages in flight. While timing they all share one slot, as those of
 * {@code ucx_perftest} and perftest do. While checking each has its own. One thread at a time.
 */
final class MessageBuffers implements AutoCloseable {
  /** The number of messages that {@code ucx_perftest} keeps in flight. */
  private static final int IN_FLIGHT = 32;

  /** Fits beside the driver's pools in the usual 8 MiB of locked memory. */
  private static final int CHECKING_BYTES = 2 << 20;

  private static final int PAGE = 4096;

  private final Payloads payloads;
  private final @Nullable RegisteredBuffer buffer;
  private final MemorySegment[] slots;

  MessageBuffers(Node node, BenchPlan.Api api, Payloads payloads) {
    this.payloads = payloads;
    long size = payloads.constant.length;
    int count =
        payloads.isChecking() ? Math.clamp(CHECKING_BYTES / Math.max(1, size), 1, IN_FLIGHT) : 1;
    long bytes = Math.max(1, count * size);
    buffer = api == BenchPlan.Api.BUFFER ? node.allocate(bytes) : null;
    MemorySegment memory = buffer != null ? buffer.segment() : Arena.ofAuto().allocate(bytes, PAGE);
    slots = new MemorySegment[count];
    for (int i = 0; i < count; i++) {
      slots[i] = memory.asSlice(i * size, size).copyFrom(MemorySegment.ofArray(payloads.constant));
    }
  }

  int inFlight() {
    return payloads.isChecking() ? slots.length : IN_FLIGHT;
  }

  /** Where a message is to be received. */
  MemorySegment target(int number) {
    return payloads.isChecking() ? slots[number % slots.length] : slots[0];
  }

  /** The next message to send. */
  MemorySegment source(int number) {
    MemorySegment slot = target(number);
    return payloads.isChecking() ? slot.copyFrom(MemorySegment.ofArray(payloads.next())) : slot;
  }

  void received(int number, long length) {
    if (payloads.isChecking()) {
      payloads.read(target(number).asSlice(0, length).toArray(JAVA_BYTE));
    }
  }

  @Override
  public void close() {
    if (buffer != null) {
      buffer.close();
    }
  }
}
