package io.nm4j.ffi;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;

/**
 * A level-triggered set of descriptors, watched for input and hang-up. One thread at a time adds,
 * removes and polls; others may {@link #await} meanwhile. Failures throw {@link NativeException}.
 */
public final class Epoll implements AutoCloseable {
  static final int EPOLLIN = 1;
  static final int EPOLL_CTL_ADD = 1;
  static final int EPOLL_CTL_DEL = 2;

  /** Packed on x86-64 only. */
  static final StructLayout EPOLL_EVENT =
      Platform.isArm()
          ? MemoryLayout.structLayout(
              JAVA_INT.withName("events"),
              MemoryLayout.paddingLayout(4),
              JAVA_LONG.withName("data"))
          : MemoryLayout.structLayout(
              JAVA_INT.withName("events"), JAVA_LONG_UNALIGNED.withName("data"));

  private static final long EVENT_BYTES = EPOLL_EVENT.byteSize();
  private static final long EVENTS = EPOLL_EVENT.byteOffset(groupElement("events"));
  private static final long DATA = EPOLL_EVENT.byteOffset(groupElement("data"));

  private static final int BATCH = 256;

  private static final Libc CREATE = new Libc("epoll_create1");
  private static final Libc CONTROL = new Libc("epoll_ctl");
  private static final Libc WAIT = new Libc("epoll_wait");

  private final MemorySegment events = Arena.ofAuto().allocate(BATCH * EVENT_BYTES, Long.BYTES);
  private volatile int epoll;
  private volatile boolean ppollDenied;

  public Epoll() {
    epoll = CREATE.check(Fd.O_CLOEXEC, 0, 0, 0);
  }

  public void add(int fd) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment event = arena.allocate(EPOLL_EVENT);
      event.set(JAVA_INT, EVENTS, EPOLLIN);
      event.set(JAVA_LONG_UNALIGNED, DATA, fd);
      CONTROL.check(epoll, EPOLL_CTL_ADD, fd, event.address());
    }
  }

  public void remove(int fd) {
    CONTROL.check(epoll, EPOLL_CTL_DEL, fd, 0);
  }

  /**
   * Lists descriptors that are ready, without blocking or allocating. If more are ready than fit,
   * later calls take them in turn.
   *
   * @return how many entries of {@code readyFds} were filled
   */
  public int poll(int[] readyFds) {
    int count = WAIT.call(epoll, events.address(), Math.min(readyFds.length, BATCH), 0);
    if (count < 0) {
      if (Errno.last() != Errno.EINTR) {
        throw WAIT.failure();
      }
      return 0;
    }
    for (int i = 0; i < count; i++) {
      readyFds[i] = (int) events.get(JAVA_LONG_UNALIGNED, i * EVENT_BYTES + DATA);
    }
    return count;
  }

  /**
   * Blocks until a descriptor is ready, the time is up, or a signal arrives. Consumes nothing.
   *
   * @param timeoutNanos negative to wait for ever
   */
  public void await(long timeoutNanos) {
    if (ppollDenied) {
      awaitMillis(timeoutNanos < 0 ? -1 : Math.ceilDiv(timeoutNanos, 1_000_000));
      return;
    }
    try {
      // An epoll set is itself pollable, and unlike epoll_wait, ppoll takes nanoseconds.
      Readiness.await(epoll, timeoutNanos);
    } catch (NativeException e) {
      if (!e.isDenied()) {
        throw e;
      }
      ppollDenied = true;
    }
  }

  private void awaitMillis(long millis) {
    try (Arena arena = Arena.ofConfined()) {
      long event = arena.allocate(EPOLL_EVENT).address();
      if (WAIT.call(epoll, event, 1, Math.min(millis, Integer.MAX_VALUE)) < 0
          && Errno.last() != Errno.EINTR
          && epoll >= 0) {
        throw WAIT.failure();
      }
    }
  }

  /** Closes the set, but not the descriptors in it. May be called twice. */
  @Override
  public void close() {
    int open = epoll;
    if (open >= 0) {
      epoll = -1;
      Fd.close(open);
    }
  }
}
