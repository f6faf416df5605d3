package io.nm4j.core.send;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.progress.Loop;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.PacketWriter;
import io.nm4j.core.wire.Stage;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jctools.queues.atomic.SpscAtomicArrayQueue;
import org.jspecify.annotations.Nullable;

/**
 * A send of one message for each element of a source. It holds its tag from its first message to
 * its last. The engine asks for elements in batches that shrink when they are large or slow to
 * come; an element that arrives in the loop is encoded at once.
 *
 * <p>{@link #accept} and {@link #complete} may come from any thread, but one at a time.
 */
public abstract non-sealed class StreamSend<T> extends Send {
  private static final int MAX_BATCH = 256;
  private static final int BATCH_BYTES = 256 * 1024;
  private static final int NONE_SEEN = -1;
  private static final int UNKNOWN = -1;
  private static final long SLOW_BATCH = 1_000_000;

  private final Loop loop;
  private final PacketWriter writer;
  private final Stage stage;
  private final Burst burst;
  private final Queue<T> queue = new SpscAtomicArrayQueue<>(MAX_BATCH);
  private final AtomicBoolean signalled = new AtomicBoolean();
  private volatile boolean ready;
  private volatile boolean completed;
  private volatile @Nullable Throwable error;

  /** Belongs to whoever is in {@link #accept}. */
  private boolean queuedDuringBurst;

  // The rest belongs to the engine.
  private int batch = 1;
  private int outstanding;
  private int largest = NONE_SEEN;
  private boolean slow;
  private boolean asking;
  private boolean asked;
  private int headSize = UNKNOWN;
  private byte @Nullable [] headBytes;

  protected StreamSend(Outbox outbox, int space, long tag) {
    super(outbox, space, tag, false);
    loop = outbox.loop;
    writer = outbox.writer;
    stage = outbox.stage;
    burst = new Burst(writer);
  }

  /** Asks the source for more elements. */
  protected abstract void demand(int count);

  /** Tells the source to stop. Any thread, and perhaps twice. */
  protected abstract void dismiss();

  /** The length of an element's message. */
  protected abstract int size(T element);

  /** Writes a small message into an array. */
  protected abstract void encode(T element, byte[] target, int offset, int size);

  /**
   * A message for a rendezvous, in the first {@code size} bytes of an array that stays as it is
   * until sent.
   */
  protected abstract byte[] encode(T element, int size);

  /** The source can be asked for elements from now on. */
  public final void ready() {
    ready = true;
    signal();
  }

  /** Takes the source's next element. */
  public final void accept(T element) {
    if (!loop.inLoop() || !(burst.isReady() ? addToBurst(element) : sendInPlace(element))) {
      enqueue(element);
    }
  }

  private void enqueue(T element) {
    queuedDuringBurst = true;
    if (!queue.offer(element)) {
      abort();
      complete(new IllegalStateException("the publisher sent more than was requested"));
    }
    signal();
  }

  /** The source has ended. Its elements are still sent, and then the send finishes likewise. */
  public final void complete(@Nullable Throwable cause) {
    if (!completed) {
      error = cause;
      completed = true;
      signal();
    }
  }

  private boolean addToBurst(T element) {
    if (queuedDuringBurst) {
      closeBurst();
      return false;
    }
    burst.beginMessage();
    try {
      int size = size(element);
      int offset = burst.place(size);
      if (offset < 0) {
        closeBurst();
        return sendInPlace(element, checked(size));
      }
      encode(element, writer.staging(), offset, size);
      if (isCancelled()) {
        closeBurst();
      } else {
        burst.endMessage(size);
      }
    } catch (Throwable e) {
      closeBurst();
      fail(e);
    }
    return true;
  }

  private void closeBurst() {
    if (stream != null) {
      outstanding -= burst.close(stream);
    }
  }

  private boolean sendInPlace(T element) {
    return sendInPlace(element, UNKNOWN);
  }

  private boolean sendInPlace(T element, int knownSize) {
    OutStream to = stream;
    if (over || failure != null) {
      return true;
    }
    if (to == null || outstanding == 0 || stage.isEncoding() || !queue.isEmpty()) {
      return false;
    }
    int size;
    int offset;
    stage.setEncoding(true);
    try {
      size = knownSize == UNKNOWN ? checked(size(element)) : knownSize;
      offset = size > Frame.EAGER_LIMIT ? -1 : to.beginMessage(size);
      if (offset < 0) {
        headSize = size;
        return false;
      }
      encode(element, writer.staging(), offset, size);
    } catch (Throwable e) {
      fail(e);
      return true;
    } finally {
      stage.setEncoding(false);
    }
    outstanding--;
    if (isCancelled()) {
      return true;
    }
    to.endMessage(offset, size);
    if (asking) {
      queuedDuringBurst = !queue.isEmpty();
      burst.open(to, outstanding, largest);
    } else if (!writer.isFlushPromised() || outstanding <= batch / 2) {
      // A reply to the packet that is being read needs no turn: it leaves when that packet ends.
      to.wake();
    }
    return true;
  }

  private void fail(Throwable thrown) {
    failure = Failure.caller(thrown);
    abort();
    Objects.requireNonNull(stream).wake();
  }

  @Override
  final long next() {
    // Read before the queue: the source completes after its last element.
    boolean ended = completed;
    T head = queue.peek();
    if (head == null && !ended && ready && outstanding <= batch / 2) {
      if (asked) {
        // One batch a turn, so that a source which is always ready cannot keep the engine.
        asked = false;
        Objects.requireNonNull(stream).wake();
        return NOT_YET;
      }
      ask();
      return failure != null ? DONE : next();
    }
    asked = false;
    if (head == null) {
      if (ended && error != null) {
        failure = Failure.caller(error);
      }
      return ended ? DONE : NOT_YET;
    }
    if (headSize == UNKNOWN) {
      headSize = checked(size(head));
    }
    return headSize;
  }

  private void ask() {
    // Only elements that have come show that a larger batch is safe.
    if (largest != NONE_SEEN) {
      batch =
          Math.clamp(
              slow ? batch / 2 : batch * 2L,
              outstanding + 1,
              Math.max(outstanding + 1, batchFor(largest)));
      largest = NONE_SEEN;
    }
    int count = batch - outstanding;
    outstanding = batch;
    long began = loop.timers().now();
    asking = true;
    try {
      demand(count);
    } finally {
      asking = false;
      closeBurst();
    }
    slow = loop.timers().now() - began > SLOW_BATCH;
    asked = true;
  }

  private int checked(int size) {
    if (size < 0) {
      throw new IllegalArgumentException("the encoder gave a size of " + size);
    }
    if (size > largest) {
      largest = size;
      batch = Math.min(batch, batchFor(size));
    }
    return size;
  }

  private static int batchFor(int size) {
    return Math.clamp(BATCH_BYTES / Math.max(size, 1), 1, MAX_BATCH);
  }

  @Override
  final void copyWhole(byte[] target, int offset, int length) {
    encode(Objects.requireNonNull(queue.peek()), target, offset, length);
  }

  @Override
  final void copy(long from, MemorySegment memory, long offset, int length) {
    if (headBytes == null) {
      headBytes = encode(Objects.requireNonNull(queue.peek()), headSize);
    }
    MemorySegment.copy(headBytes, (int) from, memory, JAVA_BYTE, offset, length);
  }

  @Override
  final boolean advance() {
    queue.poll();
    outstanding = Math.max(0, outstanding - 1);
    headSize = UNKNOWN;
    headBytes = null;
    return false;
  }

  @Override
  final boolean isExhausted() {
    if (!completed && ready && outstanding == 0) {
      // Some sources find their end only when they are asked for more.
      ask();
    }
    return completed && error == null && queue.isEmpty();
  }

  @Override
  final void refresh() {
    signalled.set(false);
  }

  @Override
  final void abort() {
    dismiss();
  }

  private void signal() {
    if (loop.inLoop()) {
      if (stream != null && !asking) {
        stream.wake();
      }
    } else if (!signalled.getAndSet(true) && isStarted()) {
      loop.submit(this);
    }
  }
}
