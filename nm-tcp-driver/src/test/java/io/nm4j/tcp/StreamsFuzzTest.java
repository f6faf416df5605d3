package io.nm4j.tcp;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.core.time.Timers;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;

/**
 * Hellos, and the streams of two links that share a read buffer: packets of any stated length, cut
 * anywhere. Each link must get exactly its own packets, up to its first bad length.
 */
public class StreamsFuzzTest {
  private static final ReadBuffer BUFFER =
      new ReadBuffer(new BufferPool(new Timers(() -> 0), 64 << 20));
  private static final int MOST_PACKETS = 24;

  @Property(seed = "1", tries = 200)
  void packetsComeWholeUntilALengthIsRefused(@ForAll @Size(max = 200) byte[] bytes)
      throws IOException {
    fuzzerTestOneInput(bytes);
  }

  public static void fuzzerTestOneInput(byte[] bytes) throws IOException {
    ByteBuffer input =
        ByteBuffer.wrap(Arrays.copyOf(bytes, bytes.length + 1024)).order(LITTLE_ENDIAN);
    readHello(input.slice(0, TcpHello.BYTES));
    BUFFER.discard();
    List<Sender> senders = new ArrayList<>(List.of(new Sender(input), new Sender(input)));
    while (!senders.isEmpty()) {
      int choice = input.position() < bytes.length ? Byte.toUnsignedInt(input.get()) : 0xff;
      Sender sender = senders.get(choice % senders.size());
      if (!sender.deliver((1 + ((choice >> 1) & 7)) << (choice >> 4))) {
        senders.remove(sender);
      }
    }
  }

  private static void readHello(ByteBuffer bytes) {
    try {
      TcpHello hello = TcpHello.decode(bytes);
      assertThat(TcpHello.decode(hello.encode())).isEqualTo(hello);
    } catch (ProtocolException refusal) {
      assertThat(refusal).hasMessageContaining("not an nm4j node");
    }
  }

  private static final class Sender {
    private final ReadBuffer.Reader reader = new ReadBuffer.Reader();
    private final Queue<byte[]> packets = new ArrayDeque<>();
    private final byte[] stream;
    private boolean endsBadly;
    private int position;

    Sender(ByteBuffer input) {
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      for (int left = Byte.toUnsignedInt(input.get()) % MOST_PACKETS;
          left > 0 && !endsBadly;
          left--) {
        int kind = Byte.toUnsignedInt(input.get());
        long length =
            kind < 0x80
                ? 8L * (kind + 1)
                : kind < 0xf8 ? Framing.MAX_PACKET - 8L * (kind - 0x81) : input.getLong();
        out.writeBytes(
            ByteBuffer.allocate(Framing.HEADER).order(LITTLE_ENDIAN).putLong(length).array());
        endsBadly = length < 8 || length > Framing.MAX_PACKET || length % 8 != 0;
        if (!endsBadly) {
          byte[] packet = new byte[(int) length];
          Arrays.fill(packet, (byte) input.position());
          packets.add(packet);
          out.writeBytes(packet);
        }
      }
      stream = out.toByteArray();
    }

    /** Has the buffer read up to this many bytes, and returns whether the link is still open. */
    boolean deliver(int most) throws IOException {
      if (position == stream.length) {
        assertThat(endsBadly).as("a bad length went unnoticed").isFalse();
        assertThat(packets).isEmpty();
        return false;
      }
      int count =
          BUFFER.fill(
              reader, Channels.newChannel(new ByteArrayInputStream(stream, position, most)));
      assertThat(count).as("bytes that the buffer had room for").isPositive();
      position += count;
      try {
        for (int length; (length = BUFFER.next()) > 0; ) {
          MemorySegment packet = BUFFER.memory().asSlice(BUFFER.take(length), length);
          assertThat(packet.mismatch(MemorySegment.ofArray(packets.remove()))).isEqualTo(-1);
        }
        return true;
      } catch (ProtocolException refusal) {
        assertThat(endsBadly).as("a good length was refused").isTrue();
        assertThat(packets).isEmpty();
        BUFFER.discard();
        return false;
      }
    }
  }
}
