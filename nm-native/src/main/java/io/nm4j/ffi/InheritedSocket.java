package io.nm4j.ffi;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * A stream socket that the parent process left open, which the JDK has no way to adopt. Only socket
 * calls are made, so a number that has come to mean a file fails and harms nothing. Failures throw
 * {@link NativeException}.
 */
public record InheritedSocket(int fd) {
  private static final int MSG_DONTWAIT = 0x40;
  private static final int MSG_NOSIGNAL = 0x4000;
  private static final short POLLIN = 1;
  private static final MemoryLayout POLLFD =
      MemoryLayout.structLayout(
          JAVA_INT.withName("fd"), JAVA_SHORT.withName("events"), JAVA_SHORT.withName("revents"));
  private static final FunctionDescriptor TRANSFER =
      FunctionDescriptor.of(JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT);
  private static final MethodHandle SEND = Native.downcallErrno(Native.libc(), "send", TRANSFER);
  private static final MethodHandle RECV = Native.downcallErrno(Native.libc(), "recv", TRANSFER);
  private static final MethodHandle POLL =
      Native.downcall(
          Native.libc(), "poll", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT));

  /** Sends all the bytes, in one call unless the kernel takes fewer. */
  public void send(byte[] bytes) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment rest = arena.allocateFrom(JAVA_BYTE, bytes);
      while (rest.byteSize() > 0) {
        long sent = (long) SEND.invokeExact(fd, rest, rest.byteSize(), MSG_NOSIGNAL);
        if (sent >= 0) {
          rest = rest.asSlice(sent);
        } else if (Errno.last() != Errno.EINTR) {
          throw new NativeException("send", Errno.last());
        }
      }
    } catch (Throwable thrown) {
      throw Native.unchecked(thrown);
    }
  }

  /**
   * Waits for bytes. Returns their count, 0 if none came in time, or -1 at the end of the stream.
   */
  public int receive(byte[] into, int timeoutMillis) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment watch = arena.allocate(POLLFD);
      watch.set(JAVA_INT, POLLFD.byteOffset(PathElement.groupElement("fd")), fd);
      watch.set(JAVA_SHORT, POLLFD.byteOffset(PathElement.groupElement("events")), POLLIN);
      var _ = (int) POLL.invokeExact(watch, 1L, timeoutMillis); // recv reports what poll found.
      MemorySegment buffer = arena.allocate(into.length);
      int count = (int) (long) RECV.invokeExact(fd, buffer, buffer.byteSize(), MSG_DONTWAIT);
      if (count < 0) {
        if (Errno.last() == Errno.EAGAIN || Errno.last() == Errno.EINTR) {
          return 0;
        }
        throw new NativeException("recv", Errno.last());
      }
      MemorySegment.copy(buffer, JAVA_BYTE, 0, into, 0, count);
      return count == 0 ? -1 : count;
    } catch (Throwable thrown) {
      throw Native.unchecked(thrown);
    }
  }
}
