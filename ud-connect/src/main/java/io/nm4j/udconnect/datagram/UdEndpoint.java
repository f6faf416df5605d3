package io.nm4j.udconnect.datagram;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.log.Log;
import io.nm4j.verbs.AddressHandle;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.CompletionQueue;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePair.State;
import io.nm4j.verbs.QueuePairAttributes;
import io.nm4j.verbs.QueuePairSpec;
import io.nm4j.verbs.ReceiveList;
import io.nm4j.verbs.SendList;
import io.nm4j.verbs.Status;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * A UD queue pair with its pool of packets. Owned by the engine.
 *
 * <p>The first half of the pool receives and the second half sends. A request's id is the index of
 * its packet, and each packet has at most one completion to come.
 */
public final class UdEndpoint implements Datagrams, AutoCloseable {
  private static final Log CANNOT_SEND = Log.debug();

  /** "nm4j" in ASCII. Its top bit is clear, so it needs no privilege. */
  private static final int QUEUE_KEY = 0x6e6d346a;

  private static final int PACKET_BYTES = Completions.GRH_BYTES + BYTES;

  private final AddressHandles handles;
  private final LocalPort port;
  private final MemorySegment pool;
  private final int localKey;
  private final int depth;
  private final SendList sends;
  private final ReceiveList receives;
  private final QueuePair queuePair;
  private final ContextAddress address;
  private final AddressHandles.@Nullable Path[] destinations;
  private final BitSet posted = new BitSet();
  private final Counter sent;
  private final Counter received;
  private final Counter unsent;
  private boolean broken;

  /** The memory for this many receives and as many sends. */
  public static int poolBytes(int depth) {
    return 2 * depth * PACKET_BYTES;
  }

  /** Opens an endpoint on registered memory of {@link #poolBytes}, which outlives it. */
  public UdEndpoint(
      DriverHost host,
      Device device,
      ProtectionDomain domain,
      LocalPort port,
      CompletionQueue completions,
      MemorySegment pool,
      int localKey) {
    handles = new AddressHandles(host, domain, port.looksUpNeighbours());
    this.localKey = localKey;
    this.port = port;
    this.pool = pool;
    depth = (int) (pool.byteSize() / poolBytes(1));
    destinations = new AddressHandles.Path[depth];
    sent = host.counters().counter("ibverbs.datagrams.sent");
    received = host.counters().counter("ibverbs.datagrams.received");
    unsent = host.counters().counter("ibverbs.datagrams.unsent");
    sends = device.newSendList(1, 1);
    receives = device.newReceiveList(1, 1);
    var capacities = new QueuePair.Capacities(depth, depth, 1, 1, 0);
    queuePair =
        domain.createQueuePair(
            new QueuePairSpec(QueuePair.Type.UD, completions, completions, null, capacities));
    try {
      address = port.address(host.random().nextLong(), queuePair.number());
      start();
    } catch (RuntimeException e) {
      queuePair.close();
      throw e;
    }
  }

  @Override
  public ContextAddress address() {
    return address;
  }

  @Override
  public void send(ContextAddress to, byte[] datagram) {
    if (!handles.lookUp(port.pathTo(to), path -> post(path, to, datagram))) {
      unsent.increment();
    }
  }

  @Override
  public void whenReachable(ContextAddress peer, Runnable task) {
    var _ =
        handles.lookUp(
            port.pathTo(peer),
            path -> {
              if (path.handle() != null) {
                task.run();
              }
            });
  }

  /** Drops the datagrams that wait for a path, since the port has failed. */
  public void stop() {
    handles.dropWaiting();
  }

  /**
   * Takes a completion of this endpoint's queue pair.
   *
   * @return the datagram, if one of the right size arrived
   */
  public byte @Nullable [] completed(Completions batch, int index) {
    int packet = (int) batch.id(index);
    boolean success = batch.status(index) == Status.SUCCESS;
    posted.clear(packet);
    byte[] datagram = null;
    if (packet >= depth) {
      releaseDestination(packet - depth);
    } else if (success && batch.length(index) == PACKET_BYTES) {
      datagram = pool.asSlice(offset(packet) + Completions.GRH_BYTES, BYTES).toArray(JAVA_BYTE);
      received.increment();
    }
    if (!success && !broken) {
      checkState();
    }
    if (broken && posted.isEmpty()) {
      queuePair.modify(QueuePairAttributes.to(State.RESET));
      start();
    } else if (!broken && packet < depth) {
      postReceive(packet);
    }
    return datagram;
  }

  @Override
  public void close() {
    queuePair.close();
    handles.close();
  }

  private void post(AddressHandles.Path path, ContextAddress to, byte[] datagram) {
    int packet = posted.nextClearBit(depth);
    AddressHandle destination = path.handle();
    if (broken || packet == 2 * depth || destination == null) {
      unsent.increment();
      return;
    }
    MemorySegment.copy(datagram, 0, pool, JAVA_BYTE, offset(packet), BYTES);
    try {
      sends
          .add(Opcode.SEND, packet, SendList.SIGNALLED)
          .buffer(pool.address() + offset(packet), BYTES, localKey)
          .to(destination, to.queuePair(), QUEUE_KEY);
      queuePair.post(sends);
      path.retain();
      destinations[packet - depth] = path;
      posted.set(packet);
      sent.increment();
    } catch (VerbsException e) {
      unsent.increment();
      CANNOT_SEND.logThrown(e, "cannot send a datagram to {}", to.gid());
    }
  }

  /**
   * A bad send or oversized datagram can stop the queue pair. Peers know its number, so reuse it.
   */
  private void checkState() {
    State state = queuePair.query().state();
    if (state == State.SQE) {
      queuePair.modify(QueuePairAttributes.to(State.RTS));
    }
    broken = state == State.ERROR;
  }

  private void start() {
    queuePair.modify(
        QueuePairAttributes.to(State.INIT)
            .with(Attribute.PKEY_INDEX, port.partitionKeyIndex())
            .with(Attribute.PORT, port.number())
            .with(Attribute.QKEY, QUEUE_KEY));
    for (int packet = 0; packet < depth; packet++) {
      postReceive(packet);
    }
    queuePair.modify(QueuePairAttributes.to(State.RTR));
    queuePair.modify(QueuePairAttributes.to(State.RTS).with(Attribute.SQ_PSN, 0));
    broken = false;
  }

  private void postReceive(int packet) {
    long start = pool.address() + offset(packet);
    queuePair.post(receives.add(packet).buffer(start, PACKET_BYTES, localKey));
    posted.set(packet);
  }

  private void releaseDestination(int index) {
    AddressHandles.Path destination = destinations[index];
    if (destination != null) {
      destinations[index] = null;
      destination.release();
    }
  }

  private static long offset(int packet) {
    return (long) packet * PACKET_BYTES;
  }
}
