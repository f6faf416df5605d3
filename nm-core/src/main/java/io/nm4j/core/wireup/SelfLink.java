package io.nm4j.core.wireup;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.progress.EventLoop;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The link from a node to itself: its one gate reads what it wrote. Owned by the engine. */
final class SelfLink implements Link {

  private static final int SLOTS = 4;
  private static final int SLOT_BYTES = 2 * PACKET_BYTES;

  private final MemorySegment memory = Arena.ofAuto().allocate((long) SLOTS * SLOT_BYTES, 64);
  private final int[] lengths = new int[SLOTS];
  private final Runnable deliver = this::deliver;
  private final EventLoop loop;
  private @Nullable LinkListener listener;
  private int first;
  private int count;
  private boolean refused;

  SelfLink(EventLoop loop) {
    this.loop = loop;
  }

  void listen(LinkListener listener) {
    this.listener = listener;
  }

  @Override
  public boolean claim(int minimum, BufferClaim claim) {
    if (count == SLOTS) {
      refused = true;
      return false;
    }
    claim.set(memory, (long) ((first + count) % SLOTS) * SLOT_BYTES, SLOT_BYTES);
    return true;
  }

  @Override
  public void send(int length, boolean more) {
    if (length != 0) {
      lengths[(first + count++) % SLOTS] = length;
      loop.defer(deliver);
    }
  }

  @Override
  public void close() {
    listener = null;
  }

  private void deliver() {
    if (listener != null) {
      listener.received(memory, (long) first * SLOT_BYTES, lengths[first]);
    }
    first = (first + 1) % SLOTS;
    count--;
    if (refused && listener != null) {
      refused = false;
      listener.writable();
    }
  }
}
