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
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteOrder;
import java.util.Objects;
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

  private static final long FAMILY = offset(SOCKADDR_IN, "sin_family");
  private static final long PORT = offset(SOCKADDR_IN, "sin_port");
  private static final long IPV4 = offset(SOCKADDR_IN, "sin_addr");
  private static final long IPV6 = offset(SOCKADDR_IN6, "sin6_addr");
  private static final long RETRANSMITS = offset(TCP_INFO_PREFIX, "tcpi_retransmits");
  private static final long SEGMENT = offset(TCP_INFO_PREFIX, "tcpi_snd_mss");
  private static final long WINDOW = offset(TCP_INFO_PREFIX, "tcpi_snd_wnd");
  private static final long UNACKED = offset(TCP_INFO_PREFIX, "tcpi_unacked");
  private static final long BYTES_ACKED = offset(TCP_INFO_PREFIX, "tcpi_bytes_acked");
  private static final long NOT_SENT = offset(TCP_INFO_PREFIX, "tcpi_notsent_bytes");

  /** A search ends after this many unused descriptor numbers in a row. */
  private static final int MAX_GAP = 4096;

  private static final Libc LOCAL_NAME = new Libc("getsockname");
  private static final Libc PEER_NAME = new Libc("getpeername");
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

  /**
   * The descriptor of this process's socket with these addresses. The kernel gives out the lowest
   * free number, so a new socket is near the one that is lowest now, and the search starts there.
   */
  static int find(int type, SocketAddress local, @Nullable SocketAddress remote) {
    int[] free = Fd.lowestFree(1);
    int start = free.length == 0 ? 0 : free[0];
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment name = arena.allocate(SOCKADDR_IN6);
      MemorySegment value = arena.allocate(JAVA_INT);
      MemorySegment length = arena.allocate(JAVA_INT);
      for (int step = 0, gap = 0; step / 2 < start || gap < MAX_GAP; step++) {
        boolean above = step % 2 == 0;
        int fd = above ? start + step / 2 : start - 1 - step / 2;
        if (fd < 0) {
          continue;
        }
        if (!readOption(fd, SOL_SOCKET, SO_TYPE, value, length)) {
          if (above) {
            gap = Errno.last() == Errno.ENOTSOCK ? 0 : gap + 1;
          }
          continue;
        }
        gap = above ? 0 : gap;
        if (value.get(JAVA_INT, 0) == type
            && local.equals(readName(LOCAL_NAME, fd, name, length))
            && Objects.equals(remote, readName(PEER_NAME, fd, name, length))) {
          return fd;
        }
      }
    }
    return NioDescriptors.UNKNOWN;
  }

  private static boolean readOption(
      int fd, int level, int option, MemorySegment value, MemorySegment length) {
    length.set(JAVA_INT, 0, (int) value.byteSize());
    return (int) GET_OPTION.callLong(fd, level, option, value.address(), length.address(), 0) == 0;
  }

  private static @Nullable InetSocketAddress readName(
      Libc function, int fd, MemorySegment name, MemorySegment length) {
    length.set(JAVA_INT, 0, (int) name.byteSize());
    if (function.call(fd, name.address(), length.address(), 0) < 0) {
      return null;
    }
    int family = name.get(JAVA_SHORT, FAMILY);
    if (family != AF_INET && family != AF_INET6) {
      return null;
    }
    MemorySegment ip = family == AF_INET ? name.asSlice(IPV4, 4) : name.asSlice(IPV6, 16);
    short port = name.get(JAVA_SHORT.withOrder(ByteOrder.BIG_ENDIAN), PORT);
    try {
      return new InetSocketAddress(
          InetAddress.getByAddress(ip.toArray(JAVA_BYTE)), Short.toUnsignedInt(port));
    } catch (UnknownHostException impossibleLength) {
      throw new AssertionError(impossibleLength);
    }
  }

  private static long offset(StructLayout struct, String field) {
    return struct.byteOffset(groupElement(field));
  }
}
