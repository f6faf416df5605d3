package io.nm4j.test.simulation;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.nm4j.fuzz.Input;
import io.nm4j.softhca.wire.Packet;
import io.nm4j.softhca.wire.PacketCodec;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;

/**
 * The software HCA's packets, damaged under a right checksum on their way between two nodes. What
 * the device accepts reaches the ibverbs driver, and then the engine's RDMA paths.
 */
public class PacketsFuzzTest {
  @Property(seed = "1", tries = 60)
  void damagedPacketsAtWorstEndTheGate(@ForAll @Size(min = 100, max = 600) byte[] bytes) {
    fuzzerTestOneInput(bytes);
  }

  public static void fuzzerTestOneInput(byte[] bytes) {
    Input input = new Input(bytes);
    try (FuzzedCluster nodes = new FuzzedCluster(input)) {
      nodes.run(_ -> true, 16, packet -> damage(input, packet));
    }
  }

  private static Packet damage(Input input, Packet packet) {
    byte[] bytes = FuzzedCluster.encode(packet);
    for (int changes = 1 + input.below(3); changes > 0; changes--) {
      bytes = input.damage(bytes, input.flag() ? LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
    }
    int end = bytes.length - Integer.BYTES;
    if (end >= 0) {
      CRC32 crc = new CRC32();
      crc.update(bytes, 0, end);
      ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN).putInt(end, (int) crc.getValue());
    }
    // A socket's buffer cuts off whatever is longer.
    int length = Math.min(bytes.length, PacketCodec.MAX_BYTES);
    return PacketCodec.decode(packet.route, ByteBuffer.wrap(bytes, 0, length));
  }
}
