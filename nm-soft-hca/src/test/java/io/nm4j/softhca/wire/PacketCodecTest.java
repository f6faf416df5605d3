package io.nm4j.softhca.wire;

import static io.nm4j.verbs.QueuePair.Type.RC;
import static io.nm4j.verbs.QueuePair.Type.UC;
import static io.nm4j.verbs.QueuePair.Type.UD;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.verbs.Gid;
import io.nm4j.verbs.QueuePair;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.SplittableRandom;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;

class PacketCodecTest {
  private static final Route ROUTE = new Route(1, 2, false, Gid.ZERO, Gid.ZERO);

  @Test
  void aDatagramHasADethAndAPaddedPayload() {
    Packet packet = packet(UD, Operation.SEND_ONLY_IMMEDIATE);
    packet.solicited = true;
    packet.queueKey = 0x11223344;
    packet.sourceQueuePair = 0x556677;
    packet.immediate = 0xcafef00d;
    packet.payload = new byte[] {1};

    assertWire(packet, "65b08001 00010203 00fffffe 11223344 00556677 cafef00d 01000000");
  }

  @Test
  void aWriteStartsWithAReth() {
    Packet packet = packet(UC, Operation.WRITE_FIRST);
    packet.address = 0x0102030405060708L;
    packet.remoteKey = 0xa1a2a3a4;
    packet.length = 0x1000;
    packet.payload = new byte[] {9, 8, 7, 6};

    assertWire(packet, "26008001 00010203 00fffffe 0102030405060708 a1a2a3a4 00001000 09080706");
  }

  @Test
  void anAtomicRequestHasTheNewValueBeforeTheComparand() {
    Packet packet = packet(RC, Operation.COMPARE_AND_SWAP);
    packet.ackRequested = true;
    packet.address = 8;
    packet.remoteKey = 1;
    packet.swapOrAdd = 2;
    packet.compare = 3;

    assertWire(
        packet,
        "13008001 00010203 80fffffe 0000000000000008 00000001 0000000000000002 0000000000000003");
  }

  @Test
  void anAtomicAnswerHasAnAethAndTheOldValue() {
    Packet packet = packet(RC, Operation.ATOMIC_ACKNOWLEDGE);
    packet.syndrome = Syndrome.ACK;
    packet.messageCount = 5;
    packet.original = -2;

    assertWire(packet, "12008001 00010203 00fffffe 1f000005 fffffffffffffffe");
  }

  @Test
  void aMiddleReadResponseHasNoAeth() {
    assertWire(packet(RC, Operation.READ_RESPONSE_MIDDLE), "0e008001 00010203 00fffffe");
  }

  @Test
  void damagedAndInvalidPacketsAreRefused() {
    ByteBuffer flipped = withIcrc(hex("04008001 00010203 00fffffe 01020304"));
    assertThat(PacketCodec.decode(ROUTE, flipped)).isNotNull();
    assertThat(PacketCodec.decode(ROUTE, flipped.put(13, (byte) 0))).isNull();

    for (String invalid :
        new String[] {
          "04018001 00010203 00fffffe", // another version
          "04108001 00010203 00fffffe", // padding without a payload
          "0a008001 00010203 00fffffe", // a write without its RETH
          "15008001 00010203 00fffffe", // a reserved operation
          "44008001 00010203 00fffffe", // reliable datagram
          "31008001 00010203 00fffffe 1f000000", // an acknowledgement on UC
          "11008001 00010203 00fffffe 1f000000 01020304" // an acknowledgement with a payload
        }) {
      assertThat(PacketCodec.decode(ROUTE, withIcrc(hex(invalid)))).as(invalid).isNull();
    }
  }

  @Test
  void randomBytesUnderARightChecksumNeverThrow() {
    SplittableRandom random = new SplittableRandom(1);
    int accepted = 0;

    for (int i = 0; i < 50_000; i++) {
      byte[] bytes = new byte[random.nextInt(64)];
      random.nextBytes(bytes);
      accepted += PacketCodec.decode(ROUTE, withIcrc(bytes)) == null ? 0 : 1;
    }

    assertThat(accepted).isBetween(1, 5000);
  }

  private static Packet packet(QueuePair.Type service, Operation operation) {
    Packet packet = new Packet(ROUTE, service, operation);
    packet.partitionKey = 0x8001;
    packet.queuePair = 0x010203;
    packet.psn = 0xfffffe;
    return packet;
  }

  private static void assertWire(Packet packet, String expected) {
    ByteBuffer wire = ByteBuffer.allocate(PacketCodec.MAX_BYTES);
    PacketCodec.encode(packet, wire);

    assertThat(Arrays.copyOf(wire.array(), wire.limit()))
        .isEqualTo(withIcrc(hex(expected)).array());
    assertThat(PacketCodec.decode(ROUTE, wire)).usingRecursiveComparison().isEqualTo(packet);
  }

  private static byte[] hex(String text) {
    return HexFormat.of().parseHex(text.replace(" ", ""));
  }

  private static ByteBuffer withIcrc(byte[] bytes) {
    CRC32 crc = new CRC32();
    crc.update(bytes);
    ByteBuffer wire = ByteBuffer.allocate(bytes.length + 4).order(ByteOrder.LITTLE_ENDIAN);
    return wire.put(bytes).putInt((int) crc.getValue()).flip().order(ByteOrder.BIG_ENDIAN);
  }
}
