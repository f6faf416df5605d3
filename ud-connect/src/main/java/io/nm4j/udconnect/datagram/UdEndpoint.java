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
import io.nm4j.verbs.MemoryRegion;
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

  private final ProtectionDomain domain;
  private final LocalPort port;
  private final MemoryRegion pool;
  private final int depth;
  private final SendList sends;
  private final ReceiveList receives;
  private final QueuePair queuePair;
  private final ContextAddress address;
  private final @Nullable AddressHandle[] destinations;
  private final BitSet posted = new BitSet();
  private final Counter sent;
  private final Counter received;
  private final Counter unsent;
  private boolean broken;

  /** The memory for this many receives and as many sends. */
  public static int poolBytes(int depth) {
    return 2 * depth * PACKET_BYTES;
  }

  /** Opens an endpoint on a region of {@link #poolBytes}, which outlives it. */
  public UdEndpoint(
      DriverHost host,
      Device device,
      ProtectionDomain domain,
      LocalPort port,
      CompletionQueue completions,
      MemoryRegion pool) {
    this.domain = domain;
    this.port = port;
    this.pool = pool;
    depth = (int) (pool.memory().byteSize() / poolBytes(1));
    destinations = new AddressHandle[depth];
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
    int packet = posted.nextClearBit(depth);
    if (broken || packet == 2 * depth) {
      unsent.increment();
      return;
    }
    MemorySegment.copy(datagram, 0, pool.memory(), JAVA_BYTE, offset(packet), BYTES);
    try {
      // A handle for each send bounds their number by the queue, however many peers there are.
      AddressHandle destination = domain.createAddressHandle(port.pathTo(to));
      destinations[packet - depth] = destination;
      sends
          .add(Opcode.SEND, packet, SendList.SIGNALLED)
          .buffer(pool.memory().address() + offset(packet), BYTES, pool.localKey())
          .to(destination, to.queuePair(), QUEUE_KEY);
      queuePair.post(sends);
      posted.set(packet);
      sent.increment();
    } catch (VerbsException e) {
      closeDestination(packet - depth);
      unsent.increment();
      CANNOT_SEND.logThrown(e, "cannot send a datagram to {}", to.gid());
    }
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
      closeDestination(packet - depth);
    } else if (success && batch.length(index) == PACKET_BYTES) {
      datagram =
          pool.memory().asSlice(offset(packet) + Completions.GRH_BYTES, BYTES).toArray(JAVA_BYTE);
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
    for (int i = 0; i < depth; i++) {
      closeDestination(i);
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
    long start = pool.memory().address() + offset(packet);
    queuePair.post(receives.add(packet).buffer(start, PACKET_BYTES, pool.localKey()));
    posted.set(packet);
  }

  private void closeDestination(int index) {
    AddressHandle destination = destinations[index];
    if (destination != null) {
      destinations[index] = null;
      destination.close();
    }
  }

  private static long offset(int packet) {
    return (long) packet * PACKET_BYTES;
  }
}
