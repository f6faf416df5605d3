package io.nm4j.ffi;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.ref.Reference;

/**
 * A reusable buffer for one message on a {@link UnixSocket}, which may carry one descriptor. Owned
 * by one thread at a time. Failures throw {@link NativeException}.
 */
public final class UnixMessage {
  /** Stands for no descriptor. */
  public static final int NO_FD = -1;

  /** The result of a send or a receive once the peer has closed its end. */
  public static final int HUNG_UP = 0;

  static final int SOL_SOCKET = 1;
  static final int SCM_RIGHTS = 1;
  static final int MSG_TRUNC = 0x20;
  static final int MSG_NOSIGNAL = 0x4000;
  static final int MSG_CMSG_CLOEXEC = 0x40000000;

  static final StructLayout IOVEC =
      MemoryLayout.structLayout(ADDRESS.withName("iov_base"), JAVA_LONG.withName("iov_len"));
  static final StructLayout MSGHDR =
      MemoryLayout.structLayout(
          ADDRESS.withName("msg_name"),
          JAVA_INT.withName("msg_namelen"),
          MemoryLayout.paddingLayout(4),
          ADDRESS.withName("msg_iov"),
          JAVA_LONG.withName("msg_iovlen"),
          ADDRESS.withName("msg_control"),
          JAVA_LONG.withName("msg_controllen"),
          JAVA_INT.withName("msg_flags"),
          MemoryLayout.paddingLayout(4));
  static final StructLayout CMSGHDR =
      MemoryLayout.structLayout(
          JAVA_LONG.withName("cmsg_len"),
          JAVA_INT.withName("cmsg_level"),
          JAVA_INT.withName("cmsg_type"));

  private static final long IOV_LEN = offset(IOVEC, "iov_len");
  private static final long CONTROL_LEN = offset(MSGHDR, "msg_controllen");
  private static final long CMSG_LEN = offset(CMSGHDR, "cmsg_len");
  private static final long CMSG_LEVEL = offset(CMSGHDR, "cmsg_level");
  private static final long CMSG_TYPE = offset(CMSGHDR, "cmsg_type");
  private static final long CMSG_DATA = CMSGHDR.byteSize();

  /** With room for exactly one descriptor, the kernel itself closes any more that a peer sends. */
  private static final long ONE_FD = CMSG_DATA + Integer.BYTES;

  private static final Libc SEND = new Libc("sendmsg");
  private static final Libc RECEIVE = new Libc("recvmsg");

  private final MemorySegment header;
  private final MemorySegment vector;
  private final MemorySegment control;
  private final MemorySegment bytes;
  private int fd = NO_FD;

  public UnixMessage(int capacity) {
    Arena arena = Arena.ofAuto();
    header = arena.allocate(MSGHDR);
    vector = arena.allocate(IOVEC);
    control = arena.allocate(CMSG_DATA + Long.BYTES, Long.BYTES);
    bytes = arena.allocate(capacity, Long.BYTES);
    vector.set(ADDRESS, offset(IOVEC, "iov_base"), bytes);
    header.set(ADDRESS, offset(MSGHDR, "msg_iov"), vector);
    header.set(JAVA_LONG, offset(MSGHDR, "msg_iovlen"), 1);
    header.set(ADDRESS, offset(MSGHDR, "msg_control"), control);
  }

  /** The contents: filled before a send, and by a receive. */
  public MemorySegment bytes() {
    return bytes;
  }

  /** The descriptor that came with the last receive, for the caller to close, or {@link #NO_FD}. */
  public int fd() {
    return fd;
  }

  /**
   * Sends the first {@code length} bytes, at least one, and a duplicate of {@code passedFd} unless
   * that is {@link #NO_FD}.
   *
   * @return the length, {@link #HUNG_UP} or {@link Fd#WOULD_BLOCK}
   */
  public int send(int socket, int length, int passedFd) {
    vector.set(JAVA_LONG, IOV_LEN, Math.clamp(length, 1, (int) bytes.byteSize()));
    header.set(JAVA_LONG, CONTROL_LEN, passedFd == NO_FD ? 0 : control.byteSize());
    control.set(JAVA_LONG, CMSG_LEN, ONE_FD);
    control.set(JAVA_INT, CMSG_LEVEL, SOL_SOCKET);
    control.set(JAVA_INT, CMSG_TYPE, SCM_RIGHTS);
    control.set(JAVA_INT, CMSG_DATA, passedFd);
    return transfer(SEND, socket, MSG_NOSIGNAL);
  }

  /**
   * Receives one message. An empty one counts as a hang-up.
   *
   * @return its whole length, even if that is more than fits; or {@link #HUNG_UP} or {@link
   *     Fd#WOULD_BLOCK}
   */
  public int receive(int socket) {
    vector.set(JAVA_LONG, IOV_LEN, bytes.byteSize());
    header.set(JAVA_LONG, CONTROL_LEN, ONE_FD);
    control.set(JAVA_LONG, CMSG_LEN, 0);
    int length = transfer(RECEIVE, socket, MSG_CMSG_CLOEXEC | MSG_TRUNC);
    boolean passed =
        control.get(JAVA_LONG, CMSG_LEN) == ONE_FD
            && control.get(JAVA_INT, CMSG_LEVEL) == SOL_SOCKET
            && control.get(JAVA_INT, CMSG_TYPE) == SCM_RIGHTS;
    fd = passed ? control.get(JAVA_INT, CMSG_DATA) : NO_FD;
    return length;
  }

  private int transfer(Libc function, int socket, int flags) {
    int length;
    try {
      length = function.call(socket, header.address(), flags, 0);
    } finally {
      Reference.reachabilityFence(this);
    }
    if (length >= 0) {
      return length;
    }
    return switch (Errno.last()) {
      case Errno.EAGAIN -> Fd.WOULD_BLOCK;
      case Errno.EPIPE, Errno.ECONNRESET -> HUNG_UP;
      default -> throw function.failure();
    };
  }

  private static long offset(StructLayout struct, String field) {
    return struct.byteOffset(groupElement(field));
  }
}
