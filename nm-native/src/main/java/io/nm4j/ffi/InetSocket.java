package io.nm4j.ffi;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import org.jspecify.annotations.Nullable;

/** Queries of IP sockets that NIO has no call for. Safe for any thread. */
public final class InetSocket {
  static final int SOCK_STREAM = 1;
  static final int SOCK_DGRAM = 2;
  static final int AF_INET = 2;
  static final int AF_INET6 = 10;
  static final int SOL_SOCKET = 1;
  static final int SO_TYPE = 3;
  static final int IPPROTO_TCP = 6;
  static final int TCP_INFO = 11;

  static final StructLayout SOCKADDR_IN =
      structLayout(
          JAVA_SHORT.withName("sin_family"),
          JAVA_SHORT.withName("sin_port"),
          sequenceLayout(4, JAVA_BYTE).withName("sin_addr"),
          paddingLayout(8));
  static final StructLayout SOCKADDR_IN6 =
      structLayout(
          JAVA_SHORT.withName("sin6_family"),
          JAVA_SHORT.withName("sin6_port"),
          paddingLayout(4),
          sequenceLayout(16, JAVA_BYTE).withName("sin6_addr"),
          paddingLayout(4));

  /** The start of the kernel's struct, as of Linux 5.4. Older kernels leave the end zero. */
  static final StructLayout TCP_INFO_PREFIX =
      structLayout(
          paddingLayout(2),
          JAVA_BYTE.withName("tcpi_retransmits"),
          paddingLayout(13),
          JAVA_INT.withName("tcpi_snd_mss"),
          paddingLayout(4),
          JAVA_INT.withName("tcpi_unacked"),
          paddingLayout(92),
          JAVA_LONG.withName("tcpi_bytes_acked"),
          paddingLayout(16),
          JAVA_INT.withName("tcpi_notsent_bytes"),
          paddingLayout(80),
          JAVA_INT.withName("tcpi_snd_wnd"));

  private static final long RETRANSMITS = offset(TCP_INFO_PREFIX, "tcpi_retransmits");
  private static final long SEGMENT = offset(TCP_INFO_PREFIX, "tcpi_snd_mss");
  private static final long WINDOW = offset(TCP_INFO_PREFIX, "tcpi_snd_wnd");
  private static final long UNACKED = offset(TCP_INFO_PREFIX, "tcpi_unacked");
  private static final long BYTES_ACKED = offset(TCP_INFO_PREFIX, "tcpi_bytes_acked");
  private static final long NOT_SENT = offset(TCP_INFO_PREFIX, "tcpi_notsent_bytes");

  private static final Libc GET_OPTION = new Libc("getsockopt");

  private InetSocket() {}

  /**
   * The sending side of a TCP connection.
   *
   * @param acknowledged a count of bytes that grows when the peer's kernel acknowledges data
   * @param pending whether any data is unsent or unacknowledged
   * @param retrying whether the oldest data has timed out, or this host drops it on the way out;
   *     false while the peer's window is closed
   */
  public record SendState(long acknowledged, boolean pending, boolean retrying) {}

  /** Reads {@code TCP_INFO}, or returns null if the kernel does not give it. */
  public static @Nullable SendState sendState(int fd) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment info = arena.allocate(TCP_INFO_PREFIX);
      MemorySegment length = arena.allocate(JAVA_INT);
      if (!readOption(fd, IPPROTO_TCP, TCP_INFO, info, length)
          || length.get(JAVA_INT, 0) <= NOT_SENT) {
        return null;
      }
      boolean inFlight = info.get(JAVA_INT, UNACKED) != 0;
      boolean unsent = info.get(JAVA_INT, NOT_SENT) != 0;
      boolean windowOpen = info.get(JAVA_INT, WINDOW) >= info.get(JAVA_INT, SEGMENT);
      return new SendState(
          info.get(JAVA_LONG, BYTES_ACKED),
          inFlight || unsent,
          info.get(JAVA_BYTE, RETRANSMITS) != 0 || (unsent && !inFlight && windowOpen));
    }
  }

  static boolean readOption(
      int fd, int level, int option, MemorySegment value, MemorySegment length) {
    length.set(JAVA_INT, 0, (int) value.byteSize());
    return (int) GET_OPTION.callLong(fd, level, option, value.address(), length.address(), 0) == 0;
  }

  static long offset(StructLayout struct, String field) {
    return struct.byteOffset(groupElement(field));
  }
}
