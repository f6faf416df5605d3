package io.nm4j.integration.verbs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.verbs.Access;
import io.nm4j.verbs.AddressVector;
import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.CompletionChannel;
import io.nm4j.verbs.CompletionQueue;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.GidEntry;
import io.nm4j.verbs.MemoryRegion;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.Port;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePairSpec;
import io.nm4j.verbs.ReceiveList;
import io.nm4j.verbs.Resource;
import io.nm4j.verbs.SendList;
import io.nm4j.verbs.SharedReceiveQueue;
import io.nm4j.verbs.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** One side of a test: a device with a completion queue and a region. Offsets are in the region. */
final class End implements AutoCloseable {
  static final int REGION_BYTES = 1 << 20;
  static final int DEPTH = 64;

  /** A completion that outlives its batch. */
  record Done(
      long id,
      Status status,
      int queuePair,
      Completions.Kind kind,
      int length,
      Integer immediate,
      boolean hasGrh,
      int sourceQueuePair) {}

  final Device device;
  final ProtectionDomain domain;
  final CompletionChannel channel;
  final CompletionQueue completions;
  final MemorySegment memory = Arena.ofAuto().allocate(REGION_BYTES, 4096);
  final MemoryRegion region;
  final SendList sends;
  final ReceiveList receives;
  private final Completions batch;
  private final ArrayDeque<Resource> owned = new ArrayDeque<>();
  private final List<AsyncEvent> events = new ArrayList<>();

  End(Device device) {
    this.device = own(device);
    domain = own(device.createProtectionDomain());
    channel = own(device.createCompletionChannel());
    completions = own(device.createCompletionQueue(4 * DEPTH, channel));
    region = own(domain.register(memory, Access.ALL));
    sends = device.newSendList(4 * DEPTH, 3);
    receives = device.newReceiveList(4 * DEPTH, 3);
    batch = device.newCompletions(1);
  }

  static byte[] bytes(int length, long seed) {
    byte[] bytes = new byte[length];
    new SplittableRandom(seed).nextBytes(bytes);
    return bytes;
  }

  /** Closes the resource at the end of the test, before those owned earlier. */
  <R extends Resource> R own(R resource) {
    owned.push(resource);
    return resource;
  }

  QueuePair queuePair(QueuePair.Type type) {
    return queuePair(type, completions, null, new QueuePair.Capacities(DEPTH, DEPTH, 3, 3, 0));
  }

  QueuePair queuePair(SharedReceiveQueue shared) {
    return queuePair(
        QueuePair.Type.RC, completions, shared, new QueuePair.Capacities(DEPTH, 0, 1, 0, 0));
  }

  QueuePair queuePair(
      QueuePair.Type type,
      CompletionQueue queue,
      SharedReceiveQueue shared,
      QueuePair.Capacities sizes) {
    return own(domain.createQueuePair(new QueuePairSpec(type, queue, queue, shared, sizes)));
  }

  GidEntry gid() {
    return device.gids(1).stream()
        .filter(e -> e.type() != GidEntry.Type.ROCE_V1)
        .filter(e -> e.type() == GidEntry.Type.INFINIBAND || e.gid().isIpv4())
        .findFirst()
        .orElseThrow();
  }

  AddressVector pathTo(End other) {
    Port port = other.device.port(1);
    return port.linkLayer() == Port.LinkLayer.INFINIBAND
        ? AddressVector.toLid(1, port.lid())
        : AddressVector.toGid(1, gid().index(), other.gid().gid());
  }

  long address(long offset) {
    return memory.address() + offset;
  }

  byte[] put(int offset, byte[] bytes) {
    MemorySegment.copy(bytes, 0, memory, JAVA_BYTE, offset, bytes.length);
    return bytes;
  }

  byte[] get(int offset, int length) {
    return memory.asSlice(offset, length).toArray(JAVA_BYTE);
  }

  /** Adds a signalled request to {@link #sends}. */
  SendList request(Opcode opcode, long id, int offset, int length) {
    sends.add(opcode, id, SendList.SIGNALLED);
    return length == 0 ? sends : sends.buffer(address(offset), length, region.localKey());
  }

  /** Adds a signalled request that names the other end's region too. */
  SendList request(Opcode opcode, long id, int offset, int length, End other, int remoteOffset) {
    return request(opcode, id, offset, length)
        .remote(other.address(remoteOffset), other.region.remoteKey());
  }

  /** Adds a request to {@link #receives}. */
  ReceiveList receive(long id, int offset, int length) {
    return receives.add(id).buffer(address(offset), length, region.localKey());
  }

  /** The next completion, or null. */
  Done poll() {
    return poll(completions);
  }

  Done poll(CompletionQueue queue) {
    if (queue.poll(batch) == 0) {
      return null;
    }
    return new Done(
        batch.id(0),
        batch.status(0),
        batch.queuePair(0),
        batch.kind(0),
        batch.length(0),
        batch.hasImmediate(0) ? batch.immediate(0) : null,
        batch.hasGrh(0),
        batch.sourceQueuePair(0));
  }

  /** Every event so far. */
  List<AsyncEvent> events() {
    for (AsyncEvent event = device.nextEvent(); event != null; event = device.nextEvent()) {
      events.add(event);
    }
    return events;
  }

  @Override
  public void close() {
    owned.forEach(Resource::close);
  }
}
