package io.nm4j.ibverbs;

import io.nm4j.core.driver.UnusableException;
import io.nm4j.udconnect.connect.QueuePairInfo;
import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.udconnect.mad.AccessKey;
import io.nm4j.verbs.GidEntry;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * One port's part of the driver's address. The address is a version byte and a count, then for each
 * port, big-endian:
 *
 * <pre>
 * | software (1) | GID type (1) | partition (2) | ContextAddress (32) | key (16) | slots (2) |
 * </pre>
 *
 * and for each slot:
 *
 * <pre>
 * | reads served (1) | queue pair (3) | first PSN (3) |
 * </pre>
 *
 * <p>A first slot with queue pair 1, which is never an RC queue pair, holds attributes instead. A
 * node that knows none reads no slot outside a job.
 *
 * <pre>
 * | 1 = needs a GRH, 2 = limited member (1) | 1 (3) | rate in 100 Mb/s (3) |
 * </pre>
 *
 * @param bitsPerSecond 0 if it is not known
 * @param vector in a wide address, the queue pair kept for each rank; otherwise empty
 */
record PortAddress(
    FabricId fabric,
    ContextAddress context,
    AccessKey key,
    long bitsPerSecond,
    boolean limitedMember,
    List<QueuePairInfo> vector) {
  static final int MAX_PORTS = 32;

  private static final int VERSION = 1;
  private static final int FIXED_BYTES = 4 + ContextAddress.BYTES + AccessKey.BYTES + 2;
  private static final int SLOT_BYTES = 7;
  private static final int ATTRIBUTES = 1;
  private static final int NEEDS_GRH = 1;
  private static final int LIMITED_MEMBER = 2;
  private static final long RATE_UNIT = 100_000_000;
  private static final List<GidEntry.Type> TYPES =
      List.of(GidEntry.Type.INFINIBAND, GidEntry.Type.ROCE_V1, GidEntry.Type.ROCE_V2);

  static byte[] encode(List<PortAddress> ports) {
    int bytes =
        ports.stream().mapToInt(port -> FIXED_BYTES + SLOT_BYTES * port.slots().size()).sum();
    ByteBuffer out = ByteBuffer.allocate(2 + bytes).put((byte) VERSION).put((byte) ports.size());
    ports.forEach(port -> port.write(out));
    return out.array();
  }

  static List<PortAddress> decode(byte[] address) throws UnusableException {
    try {
      ByteBuffer in = ByteBuffer.wrap(address);
      int version = Byte.toUnsignedInt(in.get());
      if (version != VERSION) {
        throw new UnusableException(
            "the peer's ibverbs address has version %d, not %d; run one version of nm4j on both"
                .formatted(version, VERSION));
      }
      List<PortAddress> ports = new ArrayList<>();
      for (int left = Byte.toUnsignedInt(in.get()); left > 0; left--) {
        ports.add(read(in));
      }
      if (ports.isEmpty() || ports.size() > MAX_PORTS || in.hasRemaining()) {
        throw new IllegalArgumentException(ports.size() + " ports in " + address.length + " bytes");
      }
      return ports;
    } catch (BufferUnderflowException | IllegalArgumentException e) {
      throw new UnusableException("the peer's ibverbs address is malformed", e);
    }
  }

  PortAddress withVector(List<QueuePairInfo> queuePairs) {
    return new PortAddress(fabric, context, key, bitsPerSecond, limitedMember, queuePairs);
  }

  private List<QueuePairInfo> slots() {
    int flags = (context.needsGrh() ? NEEDS_GRH : 0) | (limitedMember ? LIMITED_MEMBER : 0);
    List<QueuePairInfo> slots = new ArrayList<>(vector);
    if (flags != 0 || bitsPerSecond != 0) {
      slots.addFirst(new QueuePairInfo(ATTRIBUTES, (int) (bitsPerSecond / RATE_UNIT), flags));
    }
    return slots;
  }

  private void write(ByteBuffer out) {
    out.put((byte) (fabric.software() ? 1 : 0)).put((byte) TYPES.indexOf(fabric.type()));
    out.putChar((char) fabric.partition());
    context.write(out);
    key.write(out);
    List<QueuePairInfo> slots = slots();
    out.putChar((char) slots.size());
    for (QueuePairInfo slot : slots) {
      out.putInt(slot.readsServed() << 24 | slot.queuePair());
      out.put((byte) (slot.firstPsn() >>> 16)).putChar((char) slot.firstPsn());
    }
  }

  private static PortAddress read(ByteBuffer in) {
    boolean software = in.get() != 0;
    int type = Byte.toUnsignedInt(in.get());
    if (type >= TYPES.size()) {
      throw new IllegalArgumentException("GID type " + type);
    }
    FabricId fabric = new FabricId(software, TYPES.get(type), in.getChar());
    ContextAddress context = ContextAddress.read(in);
    AccessKey key = AccessKey.read(in);
    List<QueuePairInfo> vector = new ArrayList<>();
    for (int left = in.getChar(); left > 0; left--) {
      int word = in.getInt();
      int firstPsn = Byte.toUnsignedInt(in.get()) << 16 | in.getChar();
      vector.add(new QueuePairInfo(word & 0xffffff, firstPsn, word >>> 24));
    }
    boolean hasAttributes = !vector.isEmpty() && vector.getFirst().queuePair() == ATTRIBUTES;
    QueuePairInfo attributes = hasAttributes ? vector.removeFirst() : new QueuePairInfo(0, 0, 0);
    int flags = attributes.readsServed();
    return new PortAddress(
        fabric,
        context.withGrh((flags & NEEDS_GRH) != 0),
        key,
        attributes.firstPsn() * RATE_UNIT,
        (flags & LIMITED_MEMBER) != 0,
        vector);
  }

  @Override
  public String toString() {
    return fabric.type() == GidEntry.Type.INFINIBAND
        ? "LID %d, GID %s (%s%s)"
            .formatted(
                context.lid(), context.gid(), fabric, limitedMember ? ", a limited member" : "")
        : "GID %s (%s)".formatted(context.gid(), fabric);
  }
}
