package io.nm4j.srq;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.Descriptors;
import io.nm4j.core.driver.Link;
import io.nm4j.softhca.Profile;
import io.nm4j.softhca.fabric.LoopbackFabric;
import io.nm4j.softhca.fabric.SimulatedFabric;
import io.nm4j.verbs.Access;
import io.nm4j.verbs.AddressVector;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.CompletionQueue;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.GidEntry;
import io.nm4j.verbs.MemoryRegion;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePair.State;
import io.nm4j.verbs.QueuePairAttributes;
import io.nm4j.verbs.QueuePairSpec;
import io.nm4j.verbs.SendList;
import io.nm4j.verbs.SharedReceiveQueue;
import io.nm4j.verbs.Status;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A receive pool and its completion pump on the software HCA, in virtual time. Senders are other
 * queue pairs of the same port, with their own completion queue.
 */
final class SimulatedPort implements Descriptors {
  record Connection(QueuePair sender, QueuePair receiver) {}

  /** A receive completion; {@code value} is the first word of its buffer. */
  record Received(int queuePair, int buffer, Status status, long value) {}

  private static final int SEND_DEPTH = 256;
  private static final int RNR_RETRY_UNLIMITED = 7;
  private static final long SETTLE_NANOS = 5_000_000;

  final Counters counters = new Counters();
  final Map<Integer, Runnable> watched = new HashMap<>();
  final Device device;
  final CompletionPump pump;
  final ReceivePool pool;

  private final SimulatedFabric fabric = new SimulatedFabric(1);
  private final ProtectionDomain domain;
  private final CompletionQueue sendCompletions;
  private final MemoryRegion source;

  SimulatedPort(Profile profile, int buffers, int entries) {
    this(profile, buffers, buffers, entries);
  }

  SimulatedPort(Profile profile, int buffers, int maxBuffers, int entries) {
    device = fabric.add(profile).open(LoopbackFabric.DEVICE);
    domain = device.createProtectionDomain();
    sendCompletions = device.createCompletionQueue(1024, null);
    source = register(Link.PACKET_BYTES + Long.BYTES);
    pump = new CompletionPump(this, counters, device, entries);
    pool =
        ReceivePool.open(
            counters,
            device,
            domain,
            register((long) buffers * Link.PACKET_BYTES),
            maxBuffers,
            this::register);
  }

  Connection connect() {
    QueuePair receiver = create(pump.queue(), pool.sharedQueue(), pool.nextDepth());
    pool.attach(receiver);
    QueuePair sender = create(sendCompletions, null, 1);
    start(receiver, sender);
    start(sender, receiver);
    return new Connection(sender, receiver);
  }

  /** Sends the numbers from {@code first} up to {@code end}, one to a packet. */
  void send(Connection connection, long first, long end) {
    for (long value = first; value < end; value++) {
      source.memory().set(JAVA_LONG, 0, value);
      post(connection, Long.BYTES, SendList.INLINE);
    }
    settle();
  }

  void sendOversized(Connection connection) {
    post(connection, Link.PACKET_BYTES + Long.BYTES, 0);
    settle();
  }

  /** Lets the device deliver what it can, packets that it retries included. */
  void settle() {
    fabric.advanceTo(fabric.now() + SETTLE_NANOS);
  }

  /** Polls one batch, and recycles nothing. */
  List<Received> poll() {
    List<Received> received = new ArrayList<>();
    pump.poll((batch, index) -> received.add(read(batch, index)));
    return received;
  }

  List<Received> pollAll() {
    List<Received> all = new ArrayList<>();
    while (all.addAll(poll())) {}
    return all;
  }

  void recycle(List<Received> received) {
    received.forEach(one -> pool.recycle(one.buffer(), one.status() == Status.SUCCESS));
  }

  /** Runs the handlers of readable descriptors, and returns whether there was one. */
  boolean wake() {
    List<Integer> readable = watched.keySet().stream().filter(fabric::isReadable).toList();
    readable.forEach(fd -> watched.get(fd).run());
    return !readable.isEmpty();
  }

  @Override
  public void watch(int fd, Runnable onReadable) {
    watched.put(fd, onReadable);
  }

  @Override
  public void unwatch(int fd) {
    watched.remove(fd);
  }

  private Received read(Completions batch, int index) {
    int buffer = (int) batch.id(index);
    long value = pool.memory(buffer).get(JAVA_LONG, ReceivePool.offset(buffer));
    return new Received(batch.queuePair(index), buffer, batch.status(index), value);
  }

  private void post(Connection connection, int length, int flags) {
    SendList list = device.newSendList(1, 1);
    list.add(Opcode.SEND, 0, flags | SendList.SIGNALLED)
        .buffer(source.memory().address(), length, source.localKey());
    connection.sender().post(list);
  }

  private MemoryRegion register(long bytes) {
    return domain.register(Arena.ofAuto().allocate(bytes, Long.BYTES), Access.LOCAL_WRITE);
  }

  private QueuePair create(CompletionQueue queue, SharedReceiveQueue shared, int depth) {
    var capacities = new QueuePair.Capacities(SEND_DEPTH, depth, 1, Math.min(depth, 1), Long.BYTES);
    QueuePair queuePair =
        domain.createQueuePair(
            new QueuePairSpec(QueuePair.Type.RC, queue, queue, shared, capacities));
    queuePair.modify(
        QueuePairAttributes.to(State.INIT)
            .with(Attribute.PKEY_INDEX, 0)
            .with(Attribute.PORT, 1)
            .with(Attribute.ACCESS_FLAGS, 0));
    return queuePair;
  }

  private void start(QueuePair local, QueuePair remote) {
    GidEntry gid = device.gids(1).getLast();
    local.modify(
        QueuePairAttributes.to(State.RTR)
            .withPath(AddressVector.toGid(1, gid.index(), gid.gid()))
            .with(Attribute.PATH_MTU, device.port(1).mtu())
            .with(Attribute.DEST_QPN, remote.number())
            .with(Attribute.RQ_PSN, 0)
            .with(Attribute.MAX_DEST_RD_ATOMIC, 0)
            .with(Attribute.MIN_RNR_TIMER, 12));
    local.modify(
        QueuePairAttributes.to(State.RTS)
            .with(Attribute.SQ_PSN, 0)
            .with(Attribute.MAX_QP_RD_ATOMIC, 0)
            .with(Attribute.RETRY_CNT, 6)
            .with(Attribute.RNR_RETRY, RNR_RETRY_UNLIMITED)
            .with(Attribute.TIMEOUT, 14));
  }
}
