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
  /** The most bytes that one poll delivers, so that the engine can reply in between. */
  private static final int BATCH_BYTES = 64 << 10;

  /** The least that a packet counts against that limit, which bounds a batch of small ones. */
  private static final int MIN_PACKET_COST = 2 << 10;

  private static final int SMALL_PACKET = 4 * Ring.LINE;
  private static final int NOT_BLOCKED = -1;

  private final ShmLinkPoller links;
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

  /** Whether a packet was published since the last fenced read of the reader's sleep flag. */
  private boolean notifyPending;

  /** Its place in the poller's list of open links. */
  int index;

  /** Whether the link is polled. A parked one waits for a doorbell or a send. */
  boolean polled;

  /** Whether there was traffic since the last idle check. */
  boolean active;

  ShmLink(ShmLinkPoller links, ControlSocket socket, Mapping inbound, Mapping outbound) {
    this.links = links;
    this.socket = socket;
    this.inbound = inbound;
    this.outbound = outbound;
    this.reader = new RingReader(inbound, !links.host.settings().has(ShmDriver.RING));
    this.writer = new RingWriter(outbound, links.host.timers()::now);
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
  public String remoteAddress() {
    return socket.remoteAddress();
  }

  @Override
  public boolean claim(int minimum, BufferClaim claim) {
    assert links.host.isEngineThread();
    if (ended) {
      return false;
    }
    if (writer.claim(minimum, claim)) {
      return true;
    }
    blockedOn = blockedOn == NOT_BLOCKED ? minimum : Math.min(blockedOn, minimum);
    links.ringFull.increment();
    links.markActive(this);
    notifyReader();
    return false;
  }

  @Override
  public void send(int length, boolean more) {
    if (ended) {
      return;
    }
    if (length > 0) {
      writer.publish(length);
      notifyPending = true;
      links.markActive(this);
    }
    if (!more) {
      notifyReader();
      if (length <= SMALL_PACKET) {
        writer.clearAhead();
      }
    } else if (writer.takeDoorbellRequest()) {
      // Without a fence this may miss the flag, but it lets the reader start a long batch early.
      sendDoorbell();
    }
  }

  @Override
  public void sendFrom(byte[] packet, int length) {
    if (!ended) {
      writer.copyIn(packet, length);
      send(length, false);
    }
  }

  @Override
  public void redirect(LinkListener gate) {
    if (listener != null) {
      listener = gate;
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
      links.unmapLater(this);
    }
  }

  /** Delivers a batch of packets, and tells a blocked listener when the ring has space. */
  int poll() {
    int work = 0;
    if (!reader.isEmpty()) {
      // Reading the header after a single packet would delay the reply by a cache miss.
      work = deliver(streaming ? BATCH_BYTES : 1);
      streaming = true;
      active = true;
    } else if (streaming) {
      streaming = false;
    }
    return blockedOn == NOT_BLOCKED ? work : work + unblock();
  }

  /** Asks the peer for a doorbell. The caller must then fence and check {@link #isIdle}. */
  void requestDoorbell() {
    reader.requestDoorbell();
    if (blockedOn != NOT_BLOCKED) {
      writer.requestDoorbell();
    }
  }

  /** Withdraws the request for a doorbell, because the link is polled again. */
  void cancelDoorbell() {
    reader.cancelDoorbell();
    writer.cancelDoorbell();
  }

  /** Whether a poll would find nothing to do. */
  boolean isIdle() {
    return ended || (reader.isEmpty() && (blockedOn == NOT_BLOCKED || staysBlocked()));
  }

  void hangUp() {
    socket.hangUp();
  }

  boolean hasEnded() {
    return ended;
  }

  /** Frees the rings. Only for an ended link, and never inside a listener call. */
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
        reportLoss("the peer wrote a malformed header into the shared ring");
        return packets + 1;
      }
      target.received(Native.MEMORY, reader.packet(), length);
      if (reader.consume(length)) {
        sendDoorbell();
      }
      budget = target.wantsPause() ? 0 : budget - Math.max(length, MIN_PACKET_COST);
    }
    return packets;
  }

  private int unblock() {
    if (listener == null || staysBlocked()) {
      return 0;
    }
    blockedOn = NOT_BLOCKED;
    if (writer.isCorrupt()) {
      reportLoss("the peer wrote an impossible position into the shared ring");
    } else {
      listener.writable();
    }
    return 1;
  }

  private boolean staysBlocked() {
    return !writer.hasSpace(blockedOn) && !writer.isCorrupt();
  }

  private void notifyReader() {
    if (notifyPending) {
      notifyPending = false;
      // Either a reader that is about to sleep sees the packet, or we see its flag.
      VarHandle.fullFence();
      if (writer.takeDoorbellRequest()) {
        sendDoorbell();
      }
    }
  }

  private void sendDoorbell() {
    if (ended) {
      return;
    }
    links.doorbells.increment();
    try {
      socket.sendDoorbell();
    } catch (NativeException e) {
      links.defer(() -> drainAndReportLoss("cannot wake the peer: " + e.getMessage()));
    }
  }

  private void onSocketReadable() {
    try {
      socket.receive(buffers);
      links.markActive(this);
    } catch (UnusableException | NativeException e) {
      drainAndReportLoss(String.valueOf(e.getMessage()));
    }
  }

  private void drainAndReportLoss(String reason) {
    // A ring holds at most one record a line; the bound stops a peer that keeps writing.
    int most = reader.capacity() / Ring.LINE;
    while (most > 0 && deliver(1) > 0) {
      most--;
    }
    reportLoss(reason);
  }

  private void reportLoss(String reason) {
    LinkListener target = listener;
    close();
    if (target != null) {
      target.lost(reason);
    }
  }
}
