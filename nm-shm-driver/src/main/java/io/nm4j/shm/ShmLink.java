package io.nm4j.shm;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkCapabilities;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.ffi.Mapping;
import io.nm4j.ffi.Native;
import io.nm4j.ffi.NativeException;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** An established link: two rings and their socket. Owned by the engine. */
final class ShmLink implements Link {
  /** The bytes of one poll's packets, after which the engine gets a turn to answer them. */
  private static final int BATCH_BYTES = 64 << 10;

  /** What a packet counts for at least, which bounds a batch of small ones. */
  private static final int PACKET_CHARGE = 2 << 10;

  private static final int SMALL_PACKET = 4 * Ring.LINE;
  private static final int NOT_BLOCKED = -1;

  private final Links links;
  private final ControlSocket socket;
  private final Mapping inbound;
  private final Mapping outbound;
  private final RingReader reader;
  private final RingWriter writer;
  private final SharedBuffers buffers;
  private final LinkCapabilities capabilities;

  /** Null before {@link #start} and once the link has ended. */
  private @Nullable LinkListener listener;

  private boolean ended;

  /** The minimum of the claim that failed, until the listener has been told to try again. */
  private int blockedOn = NOT_BLOCKED;

  /** Whether the last poll found a packet. */
  private boolean streaming;

  /** Whether a packet was published with no fenced look at the reader's flag after it. */
  private boolean unannounced;

  /** Whether {@link Links} polls this link; if not, only a doorbell or a send brings it back. */
  boolean polled;

  /** Whether there was traffic since {@link Links} last asked. */
  boolean used;

  ShmLink(Links links, ControlSocket socket, Mapping inbound, Mapping outbound) {
    this.links = links;
    this.socket = socket;
    this.inbound = inbound;
    this.outbound = outbound;
    this.reader = new RingReader(inbound);
    this.writer = new RingWriter(outbound, links.timers::now);
    this.buffers = new SharedBuffers(socket);
    this.capabilities = new LinkCapabilities(PACKET_BYTES, true, null, buffers);
    socket.onReadable(this::onSocketReadable);
    links.add(this);
  }

  void start(LinkListener listener) {
    if (!ended) {
      this.listener = listener;
    }
  }

  @Override
  public boolean claim(int minimum, BufferClaim claim) {
    if (ended) {
      return false;
    }
    if (writer.claim(minimum, claim)) {
      return true;
    }
    blockedOn = blockedOn == NOT_BLOCKED ? minimum : Math.min(blockedOn, minimum);
    links.ringFull.increment();
    links.touch(this);
    announce();
    return false;
  }

  @Override
  public void send(int length, boolean more) {
    if (ended) {
      return;
    }
    if (length > 0) {
      writer.publish(length);
      unannounced = true;
      links.touch(this);
    }
    if (!more) {
      announce();
      if (length <= SMALL_PACKET) {
        writer.clearAhead();
      }
    } else if (writer.takeSleepingReader()) {
      // Unfenced, so it may miss; but it lets the reader start on a long batch early.
      ringBell();
    }
  }

  @Override
  public LinkCapabilities capabilities() {
    return capabilities;
  }

  @Override
  public void close() {
    if (!ended) {
      ended = true;
      listener = null;
      socket.close();
      links.retire(this);
    }
  }

  /** Delivers a batch of packets, and tells a blocked listener of new room. */
  int poll() {
    int work = 0;
    if (!reader.isEmpty()) {
      // Looking past a lone packet would cost a cache miss before the engine can answer it.
      work = deliver(streaming ? BATCH_BYTES : 1);
      streaming = true;
      used = true;
    } else if (streaming) {
      streaming = false;
    }
    return blockedOn == NOT_BLOCKED ? work : work + unblock();
  }

  /** Asks the peer for a doorbell. After a fence, {@link #isQuiet} must confirm it. */
  void fallAsleep() {
    reader.fallAsleep();
    if (blockedOn != NOT_BLOCKED) {
      writer.fallAsleep();
    }
  }

  /** Spares the peer a doorbell, as we are polling again. */
  void wakeUp() {
    reader.wakeUp();
    writer.wakeUp();
  }

  /** Whether a poll would find nothing to do. */
  boolean isQuiet() {
    return ended || (reader.isEmpty() && (blockedOn == NOT_BLOCKED || staysBlocked()));
  }

  boolean hasEnded() {
    return ended;
  }

  /** Frees the rings. Only for an ended link, and never under one of the engine's callbacks. */
  void unmap() {
    inbound.unmap();
    outbound.unmap();
    buffers.unmapAll();
  }

  private int deliver(int budget) {
    int packets = 0;
    for (LinkListener target; budget > 0 && (target = listener) != null; packets++) {
      int length = reader.next();
      if (length == RingReader.NONE) {
        break;
      }
      if (length == RingReader.CORRUPT) {
        lose("the peer wrote a malformed header into the shared ring");
        return packets + 1;
      }
      target.received(Native.MEMORY, reader.packet(), length);
      if (reader.consume(length)) {
        ringBell();
      }
      budget -= Math.max(length, PACKET_CHARGE);
    }
    return packets;
  }

  private int unblock() {
    if (listener == null || staysBlocked()) {
      return 0;
    }
    blockedOn = NOT_BLOCKED;
    if (writer.isCorrupt()) {
      lose("the peer wrote an impossible position into the shared ring");
    } else {
      listener.writable();
    }
    return 1;
  }

  private boolean staysBlocked() {
    return !writer.hasRoom(blockedOn) && !writer.isCorrupt();
  }

  private void announce() {
    if (unannounced) {
      unannounced = false;
      // Either a reader that is falling asleep sees the packet, or we see its flag.
      VarHandle.fullFence();
      if (writer.takeSleepingReader()) {
        ringBell();
      }
    }
  }

  private void ringBell() {
    if (ended) {
      return;
    }
    links.doorbells.increment();
    try {
      socket.ringBell();
    } catch (NativeException e) {
      links.later(() -> drainAndLose("cannot wake the peer: " + e.getMessage()));
    }
  }

  private void onSocketReadable() {
    try {
      socket.take(buffers);
      links.touch(this);
    } catch (UnusableException | NativeException e) {
      drainAndLose(String.valueOf(e.getMessage()));
    }
  }

  private void drainAndLose(String reason) {
    // A ring holds no more records than lines, however long a stray writer goes on.
    int most = reader.capacity() / Ring.LINE;
    while (most > 0 && deliver(1) > 0) {
      most--;
    }
    lose(reason);
  }

  private void lose(String reason) {
    LinkListener target = listener;
    close();
    if (target != null) {
      target.lost(reason);
    }
  }
}
