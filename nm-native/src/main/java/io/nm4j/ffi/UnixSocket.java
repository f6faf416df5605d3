package io.nm4j.ffi;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;

/**
 * Non-blocking, connected, message-preserving sockets in Linux's abstract namespace, where a name
 * vanishes with its socket. {@link UnixMessage} sends and receives on them. Failures throw {@link
 * NativeException}.
 */
public final class UnixSocket {
  static final short AF_UNIX = 1;
  static final int SHUT_WR = 1;
  static final int SOCK_SEQPACKET = 5;
  static final int SOL_SOCKET = 1;
  static final int SO_PEERCRED = 17;
  static final StructLayout SOCKADDR_UN =
      MemoryLayout.structLayout(
          JAVA_SHORT.withName("sun_family"),
          MemoryLayout.sequenceLayout(108, JAVA_BYTE).withName("sun_path"));

  private static final long FAMILY = SOCKADDR_UN.byteOffset(groupElement("sun_family"));

  /** A path that starts with a zero byte is an abstract name. */
  private static final long NAME = SOCKADDR_UN.byteOffset(groupElement("sun_path")) + 1;

  private static final int FLAGS = Fd.O_CLOEXEC | Fd.O_NONBLOCK;
  private static final Libc SOCKET = new Libc("socket");
  private static final Libc BIND = new Libc("bind");
  private static final Libc LISTEN = new Libc("listen");
  private static final Libc CONNECT = new Libc("connect");
  private static final Libc SHUTDOWN = new Libc("shutdown");
  private static final Libc ACCEPT = new Libc("accept4");
  private static final Libc GET_OPTION = new Libc("getsockopt");

  private UnixSocket() {}

  /** Returns a listening socket. */
  public static int listen(String name, int backlog) {
    int fd = open(BIND, name);
    try {
      LISTEN.check(fd, backlog, 0, 0);
      return fd;
    } catch (NativeException e) {
      Fd.close(fd);
      throw e;
    }
  }

  /** Returns a connected socket, or {@link Fd#WOULD_BLOCK} if the listener's backlog is full. */
  public static int connect(String name) {
    try {
      return open(CONNECT, name);
    } catch (NativeException e) {
      if (e.errno() == Errno.EAGAIN) {
        return Fd.WOULD_BLOCK;
      }
      throw e;
    }
  }

  /** Returns a connected socket, or {@link Fd#WOULD_BLOCK} if none is waiting. */
  public static int accept(int listener) {
    int fd = ACCEPT.call(listener, 0, 0, FLAGS);
    if (fd >= 0) {
      return fd;
    }
    return switch (Errno.last()) {
      case Errno.EAGAIN, Errno.EINTR, Errno.ECONNABORTED -> Fd.WOULD_BLOCK;
      default -> throw ACCEPT.failure();
    };
  }

  /** The id of the process at the other end, or 0 if it is in another PID namespace or unknown. */
  public static int peerProcess(int fd) {
    try (Arena arena = Arena.ofConfined()) {
      // The kernel cuts struct ucred to the length given, and the id is its first member.
      MemorySegment pid = arena.allocate(JAVA_INT);
      MemorySegment length = arena.allocateFrom(JAVA_INT, Integer.BYTES);
      long result =
          GET_OPTION.callLong(fd, SOL_SOCKET, SO_PEERCRED, pid.address(), length.address(), 0);
      return (int) result < 0 ? 0 : pid.get(JAVA_INT, 0);
    }
  }

  /** Hangs up for the peer, even if another process has a copy of the descriptor. Never throws. */
  public static void hangUp(int socket) {
    SHUTDOWN.call(socket, SHUT_WR, 0, 0);
  }

  private static int open(Libc attach, String name) {
    byte[] bytes = name.getBytes(UTF_8);
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment address = arena.allocate(SOCKADDR_UN);
      address.set(JAVA_SHORT, FAMILY, AF_UNIX);
      MemorySegment.copy(bytes, 0, address, JAVA_BYTE, NAME, bytes.length);
      int fd = SOCKET.check(AF_UNIX, SOCK_SEQPACKET | FLAGS, 0, 0);
      try {
        attach.check(fd, address.address(), NAME + bytes.length, 0);
        return fd;
      } catch (NativeException e) {
        Fd.close(fd);
        throw e;
      }
    }
  }
}
