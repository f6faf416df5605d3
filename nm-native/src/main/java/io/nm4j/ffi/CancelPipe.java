package io.nm4j.ffi;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A descriptor that any thread can make readable, to cancel another's sleep. It is an eventfd,
 * which counts signals where a pipe would fill up with them.
 */
public final class CancelPipe implements AutoCloseable {
  private static final Libc READ = new Libc("read");
  private static final Libc WRITE = new Libc("write");
  private static final int CLOSED = Integer.MIN_VALUE;

  private final MemorySegment one = Arena.ofAuto().allocateFrom(JAVA_LONG, 1);
  private final MemorySegment sink = Arena.ofAuto().allocate(JAVA_LONG);
  private final int fd;

  /**
   * The calls in progress, and {@link #CLOSED}. The last call to finish closes the descriptor, so a
   * late signal never writes to a file that has taken over its number.
   */
  private final AtomicInteger users = new AtomicInteger();

  /** Throws {@link NativeException} on failure. */
  public CancelPipe() {
    fd = Fd.EVENTFD.check(0, Fd.O_CLOEXEC | Fd.O_NONBLOCK, 0, 0);
  }

  public int fd() {
    return fd;
  }

  /** Makes the descriptor readable. Never blocks, and is harmless during or after close. */
  public void signal() {
    transfer(WRITE, one);
  }

  /** Forgets every signal so far. */
  public void drain() {
    transfer(READ, sink);
  }

  @Override
  public void close() {
    // No lambda, since linking one needs heap and a node may close for the lack of it.
    int count = users.get();
    while (!users.compareAndSet(count, count | CLOSED)) {
      count = users.get();
    }
    if (count == 0) {
      Fd.close(fd);
    }
  }

  private void transfer(Libc function, MemorySegment word) {
    if (users.getAndUpdate(count -> count < 0 ? count : count + 1) < 0) {
      return;
    }
    try {
      if (function.call(fd, word.address(), Long.BYTES, 0) < 0 && Errno.last() != Errno.EAGAIN) {
        throw function.failure();
      }
    } finally {
      Reference.reachabilityFence(word);
      if (users.decrementAndGet() == CLOSED) {
        Fd.close(fd);
      }
    }
  }
}
