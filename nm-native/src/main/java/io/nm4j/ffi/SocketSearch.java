package io.nm4j.ffi;

import static io.nm4j.ffi.InetSocket.AF_INET;
import static io.nm4j.ffi.InetSocket.AF_INET6;
import static io.nm4j.ffi.InetSocket.SOCKADDR_IN;
import static io.nm4j.ffi.InetSocket.SOCKADDR_IN6;
import static io.nm4j.ffi.InetSocket.SOL_SOCKET;
import static io.nm4j.ffi.InetSocket.SO_TYPE;
import static io.nm4j.ffi.InetSocket.offset;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Finds the descriptor of a socket by its addresses, since NIO does not tell it. Owned by the
 * thread that calls {@link #find}.
 *
 * <p>The kernel gives out the lowest free number, so a new socket is near the one that is lowest
 * now. A socket that was opened earlier, in a burst of dials, is near the last one that was found
 * far from there. The search moves outward from both in turn.
 */
final class SocketSearch {
  private static final long FAMILY = offset(SOCKADDR_IN, "sin_family");
  private static final long PORT = offset(SOCKADDR_IN, "sin_port");
  private static final long IPV4 = offset(SOCKADDR_IN, "sin_addr");
  private static final long IPV6 = offset(SOCKADDR_IN6, "sin6_addr");

  /** A search ends after this many unused descriptor numbers in a row. */
  private static final int MAX_GAP = 4096;

  /** A socket within this distance of the lowest free number says nothing of where a burst is. */
  private static final int NEAR = 8;

  private static final Libc LOCAL_NAME = new Libc("getsockname");
  private static final Libc PEER_NAME = new Libc("getpeername");

  /** Only a hint, so threads may overwrite each other's. */
  private static volatile int lastFar;

  private final int type;
  private final SocketAddress local;
  private final @Nullable SocketAddress remote;
  private final MemorySegment name;
  private final MemorySegment value;
  private final MemorySegment length;

  /** Whether the last number that was tried is an open descriptor. */
  private boolean inUse;

  private SocketSearch(int type, SocketAddress local, @Nullable SocketAddress remote, Arena arena) {
    this.type = type;
    this.local = local;
    this.remote = remote;
    name = arena.allocate(SOCKADDR_IN6);
    value = arena.allocate(JAVA_INT);
    length = arena.allocate(JAVA_INT);
  }

  /** The descriptor of this process's socket, or {@link NioDescriptors#UNKNOWN}. */
  static int find(int type, SocketAddress local, @Nullable SocketAddress remote) {
    int[] free = Fd.lowestFree(1);
    int start = free.length == 0 ? 0 : free[0];
    try (Arena arena = Arena.ofConfined()) {
      int fd = new SocketSearch(type, local, remote, arena).outwardFrom(start, lastFar);
      if (fd != NioDescriptors.UNKNOWN && Math.abs(fd - start) > NEAR) {
        lastFar = fd;
      }
      return fd;
    }
  }

  private int outwardFrom(int start, int hint) {
    for (int distance = 0, gap = 0; distance < start || gap < MAX_GAP; distance++) {
      if (matches(start + distance)) {
        return start + distance;
      }
      gap = inUse ? 0 : gap + 1;
      for (int fd : new int[] {start - 1 - distance, hint + 1 + distance, hint - distance}) {
        if (fd >= 0 && matches(fd)) {
          return fd;
        }
      }
    }
    return NioDescriptors.UNKNOWN;
  }

  private boolean matches(int fd) {
    boolean socket = InetSocket.readOption(fd, SOL_SOCKET, SO_TYPE, value, length);
    inUse = socket || Errno.last() == Errno.ENOTSOCK;
    return socket
        && value.get(JAVA_INT, 0) == type
        && local.equals(readName(LOCAL_NAME, fd))
        && Objects.equals(remote, readName(PEER_NAME, fd));
  }

  private @Nullable InetSocketAddress readName(Libc function, int fd) {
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
}
