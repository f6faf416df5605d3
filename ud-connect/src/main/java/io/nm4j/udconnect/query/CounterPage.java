package io.nm4j.udconnect.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.udconnect.mad.Mad;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.TreeMap;

/**
 * As many counters as fit a datagram, in order of name. A page with none is the last.
 *
 * <pre>
 * | length (1) | name | value (8, big-endian) | ... | 0 |
 * </pre>
 */
final class CounterPage {
  private static final int MAX_NAME_BYTES = 127;

  private CounterPage() {}

  static ByteBuffer encode(Map<String, Long> counters, int skipped) {
    ByteBuffer out = ByteBuffer.allocate(Mad.DATA_BYTES);
    int index = 0;
    for (Map.Entry<String, Long> counter : new TreeMap<>(counters).entrySet()) {
      if (index++ < skipped) {
        continue;
      }
      byte[] name = counter.getKey().getBytes(UTF_8);
      int length = Math.min(name.length, MAX_NAME_BYTES);
      if (out.remaining() < 1 + length + Long.BYTES) {
        break;
      }
      out.put((byte) length).put(name, 0, length).putLong(counter.getValue());
    }
    return out.flip();
  }

  /** Adds a page's counters to a map, and returns how many it had. */
  static int decode(ByteBuffer in, Map<String, Long> counters) {
    int count = 0;
    while (in.hasRemaining()) {
      byte[] name = new byte[Byte.toUnsignedInt(in.get())];
      if (name.length == 0 || in.remaining() < name.length + Long.BYTES) {
        break;
      }
      in.get(name);
      counters.put(new String(name, UTF_8), in.getLong());
      count++;
    }
    return count;
  }
}
