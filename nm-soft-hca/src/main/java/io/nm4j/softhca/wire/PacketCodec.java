package io.nm4j.softhca.wire;

import io.nm4j.verbs.QueuePair;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * A packet as the payload of a RoCE v2 datagram. Big-endian; each row is 4 bytes unless marked.
 *
 * <pre>
 * BTH           | opcode | SE:1 M:1 pad:2 version:4 |     P_Key     |
 *               |   0    |          destination QP                  |
 *               | A:1 0  |               PSN                        |
 * DETH          |                  Q_Key                            |  datagrams
 *               |   0    |            source QP                     |
 * RETH          | address (8) | R_Key | length                      |  reads; writes' first packets
 * AtomicETH     | address (8) | R_Key | swap or add (8) | compare (8)
 * AETH          | syndrome |          messages done                 |  responses, but middle ones
 * AtomicAckETH  | original value (8)                                |
 * ImmDt         | immediate                                         |
 *               | payload, padded to 4 bytes ...                    |
 * ICRC          | CRC-32, little-endian                             |
 * </pre>
 *
 * <p>Hardware's ICRC also covers the IP header, which a UDP socket never sees. This one covers only
 * the bytes above it.
 */
public final class PacketCodec {
  /** Room for any packet: the largest MTU and the headers that can go with it. */
  public static final int MAX_BYTES = 4096 + 64;

  private static final int BTH_BYTES = 12;
  private static final int ICRC_BYTES = 4;
  private static final int RC = 0x00;
  private static final int UC = 0x20;
  private static final int UD = 0x60;
  private static final int OPERATION = 0x1f;
  private static final int SOLICITED = 0x80;
  private static final int VERSION = 0x0f;
  private static final int ACK_REQUEST = 1 << 31;
  private static final int LOW_24 = 0xffffff;

  private PacketCodec() {}

  /** Fills a buffer from its start, and leaves it ready to be read. */
  public static void encode(Packet packet, ByteBuffer to) {
    Operation operation = packet.operation;
    int pad = -packet.payload.length & 3;
    int service =
        switch (packet.service) {
          case RC -> RC;
          case UC -> UC;
          case UD -> UD;
        };
    to.clear()
        .put((byte) (service | operation.code()))
        .put((byte) ((packet.solicited ? SOLICITED : 0) | pad << 4))
        .putShort((short) packet.partitionKey)
        .putInt(packet.queuePair & LOW_24)
        .putInt((packet.ackRequested ? ACK_REQUEST : 0) | packet.psn);
    if (service == UD) {
      to.putInt(packet.queueKey).putInt(packet.sourceQueuePair);
    }
    if (operation.hasReth()) {
      to.putLong(packet.address).putInt(packet.remoteKey).putInt(packet.length);
    }
    if (operation.isAtomic()) {
      to.putLong(packet.address).putInt(packet.remoteKey);
      to.putLong(packet.swapOrAdd).putLong(packet.compare);
    }
    if (operation.hasAeth()) {
      to.putInt(packet.syndrome << 24 | (packet.messageCount & LOW_24));
    }
    if (operation == Operation.ATOMIC_ACKNOWLEDGE) {
      to.putLong(packet.original);
    }
    if (operation.hasImmediate()) {
      to.putInt(packet.immediate);
    }
    to.put(packet.payload);
    for (int i = 0; i < pad; i++) {
      to.put((byte) 0);
    }
    to.putInt(checksum(to, to.position())).flip();
  }

  /** Reads a buffer from its start to its limit. Returns null unless that is exactly one packet. */
  public static @Nullable Packet decode(Route route, ByteBuffer from) {
    int end = from.limit() - ICRC_BYTES;
    if (end < BTH_BYTES || end % 4 != 0 || from.getInt(end) != checksum(from, end)) {
      return null;
    }
    int opcode = Byte.toUnsignedInt(from.rewind().get());
    int flags = from.get();
    QueuePair.Type service =
        switch (opcode & ~OPERATION) {
          case RC -> QueuePair.Type.RC;
          case UC -> QueuePair.Type.UC;
          case UD -> QueuePair.Type.UD;
          default -> null;
        };
    if (service == null
        || (opcode & OPERATION) >= Operation.BY_CODE.length
        || (flags & VERSION) != 0) {
      return null;
    }
    Packet packet = new Packet(route, service, Operation.BY_CODE[opcode & OPERATION]);
    int length = end - headerBytes(packet) - (flags >> 4 & 3);
    if (!packet.operation.existsOn(service)
        || length < 0
        || (length > 0 && !packet.operation.hasPayload())) {
      return null;
    }
    packet.solicited = (flags & SOLICITED) != 0;
    readHeaders(packet, from);
    packet.payload = new byte[length];
    from.get(packet.payload);
    return packet;
  }

  private static int headerBytes(Packet packet) {
    Operation operation = packet.operation;
    return BTH_BYTES
        + (packet.service == QueuePair.Type.UD ? 8 : 0)
        + (operation.hasReth() ? 16 : 0)
        + (operation.isAtomic() ? 28 : 0)
        + (operation.hasAeth() ? 4 : 0)
        + (operation == Operation.ATOMIC_ACKNOWLEDGE ? 8 : 0)
        + (operation.hasImmediate() ? 4 : 0);
  }

  private static void readHeaders(Packet packet, ByteBuffer from) {
    Operation operation = packet.operation;
    packet.partitionKey = Short.toUnsignedInt(from.getShort());
    packet.queuePair = from.getInt() & LOW_24;
    int sequence = from.getInt();
    packet.ackRequested = (sequence & ACK_REQUEST) != 0;
    packet.psn = sequence & LOW_24;
    if (packet.service == QueuePair.Type.UD) {
      packet.queueKey = from.getInt();
      packet.sourceQueuePair = from.getInt() & LOW_24;
    }
    if (operation.hasReth()) {
      packet.address = from.getLong();
      packet.remoteKey = from.getInt();
      packet.length = from.getInt();
    }
    if (operation.isAtomic()) {
      packet.address = from.getLong();
      packet.remoteKey = from.getInt();
      packet.swapOrAdd = from.getLong();
      packet.compare = from.getLong();
    }
    if (operation.hasAeth()) {
      int word = from.getInt();
      packet.syndrome = word >>> 24;
      packet.messageCount = word & LOW_24;
    }
    if (operation == Operation.ATOMIC_ACKNOWLEDGE) {
      packet.original = from.getLong();
    }
    if (operation.hasImmediate()) {
      packet.immediate = from.getInt();
    }
  }

  private static int checksum(ByteBuffer bytes, int length) {
    CRC32 crc = new CRC32();
    crc.update(bytes.slice(0, length));
    return Integer.reverseBytes((int) crc.getValue());
  }
}
