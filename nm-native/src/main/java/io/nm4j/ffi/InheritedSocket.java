package io.nm4j.ffi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;

/**
 * A stream socket that the parent process left open, which the JDK has no way to adopt. Only socket
 * calls are made, so if the number now refers to a file, they fail without touching it. Failures
 * throw {@link NativeException}.
 */
public record InheritedSocket(int fd) {
  static final int MSG_DONTWAIT = 0x40;

  private static final Libc SEND = new Libc("send");
  private static final Libc RECEIVE = new Libc("recv");

  /** Sends all the bytes, in one call unless the kernel takes fewer. */
  public void send(byte[] bytes) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment rest = arena.allocateFrom(JAVA_BYTE, bytes);
      while (rest.byteSize() > 0) {
        int sent = SEND.call(fd, rest.address(), rest.byteSize(), UnixMessage.MSG_NOSIGNAL);
        if (sent >= 0) {
          rest = rest.asSlice(sent);
        } else if (Errno.last() != Errno.EINTR) {
          throw SEND.failure();
        }
      }
    }
  }

  /**
   * Waits for bytes. Returns their count, 0 if none came in time, or -1 at the end of the stream.
   */
  public int receive(byte[] into, int timeoutMillis) {
    Readiness.await(fd, TimeUnit.MILLISECONDS.toNanos(timeoutMillis));
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment buffer = arena.allocate(into.length);
      int count = RECEIVE.call(fd, buffer.address(), buffer.byteSize(), MSG_DONTWAIT);
      if (count < 0) {
        if (Errno.last() == Errno.EAGAIN || Errno.last() == Errno.EINTR) {
          return 0;
        }
        throw RECEIVE.failure();
      }
      MemorySegment.copy(buffer, JAVA_BYTE, 0, into, 0, count);
      return count == 0 ? -1 : count;
    }
  }
}
