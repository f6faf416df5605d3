package io.nm4j.core.protocol;

import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.spi.ElementSource;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.PublisherSendRequest;
import io.nm4j.core.strategy.PacketWriter;
import io.nm4j.core.strategy.StagingBuffer;
import io.nm4j.core.wire.Frame;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jctools.queues.atomic.SpscAtomicArrayQueue;
import org.jspecify.annotations.Nullable;

/**
 * A send of one message for each element of a source. The engine asks for elements in batches that
 * shrink when they are large or slow to come; an element that arrives in the loop is encoded at
 * once.
 */
public final class PublisherSend<T> extends PostedSend implements PublisherSendRequest<T> {
  private static final int MAX_PREFETCH = 256;
  private static final int PREFETCH_BYTES = 256 * 1024;
  private static final int NONE_SEEN = -1;
  private static final int UNKNOWN = -1;
  private static final long SLOW_REQUEST = 1_000_000;

  private final ElementSource<T> source;
  private final boolean holdsTag;
  private final EventLoop loop;
  private final PacketWriter writer;
  private final StagingBuffer staging;
  private final EagerBatch eagerBatch;
  private final Queue<T> queue = new SpscAtomicArrayQueue<>(MAX_PREFETCH);
  private final AtomicBoolean signalled = new AtomicBoolean();
  private volatile boolean ready;
  private volatile boolean completed;
  private volatile @Nullable Throwable error;

  /** Belongs to whoever is in {@link #accept}. */
  private boolean queuedDuringBatch;

  // The rest belongs to the engine.
  private int prefetch = 1;
  private int outstanding;
  private int largest = NONE_SEEN;
  private boolean slow;
  private boolean requesting;
  private boolean requestedThisTurn;
  private int headSize = UNKNOWN;
  private @Nullable Payload headPayload;

  /** Arrays that held encoded messages of settled offers. */
  private final ArrayDeque<byte[]> spareArrays = new ArrayDeque<>(0);

  /** How many checks for stalls have found it holding up other sends since its last message. */
  int idleChecks;

  public PublisherSend(
      GateProtocols gate, int space, long tag, boolean holdsTag, ElementSource<T> source) {
    super(gate, space, tag, false, source);
    this.source = source;
    this.holdsTag = holdsTag;
    loop = gate.node.loop();
    writer = gate.writer;
    staging = gate.node.staging();
    eagerBatch = new EagerBatch(gate);
  }

  @Override
  public void ready() {
    ready = true;
    signal();
  }

  @Override
  public void accept(T element) {
    if (!loop.inLoop() || !(eagerBatch.isReady() ? addToBatch(element) : sendInPlace(element))) {
      enqueue(element);
    }
  }

  private void enqueue(T element) {
    queuedDuringBatch = true;
    if (!queue.offer(element)) {
      source.discard(element);
      cancelSource();
      complete(new IllegalStateException("the publisher sent more than was requested"));
    }
    signal();
  }

  @Override
  public void complete(@Nullable Throwable cause) {
    if (!completed) {
      error = cause;
      completed = true;
      signal();
    }
  }

  private boolean addToBatch(T element) {
    if (queuedDuringBatch) {
      closeBatch();
      return false;
    }
    eagerBatch.beginMessage();
    try {
      int size = source.size(element);
      int offset = eagerBatch.place(size);
      if (offset < 0) {
        closeBatch();
        return sendInPlace(element, checked(size));
      }
      source.encode(element, staging.bytes, offset, size);
      if (isCancelled()) {
        closeBatch();
        source.discard(element);
      } else {
        eagerBatch.endMessage(size);
      }
    } catch (Throwable e) {
      closeBatch();
      fail(e, element);
    }
    return true;
  }

  private void closeBatch() {
    if (stream != null) {
      outstanding -= eagerBatch.close(stream);
    }
  }

  private boolean sendInPlace(T element) {
    return sendInPlace(element, UNKNOWN);
  }

  private boolean sendInPlace(T element, int knownSize) {
    SendStream to = stream;
    if (over || failure != null) {
      source.discard(element);
      return true;
    }
    if (to == null
        || outstanding == 0
        || staging.isEncoding()
        || !queue.isEmpty()
        || !to.offers.isEmpty()
        || !(holdsTag || to.sends.isEmpty() || to.sends.peek() == this)) {
      return false;
    }
    int size;
    int offset;
    staging.setEncoding(true);
    try {
      size = knownSize == UNKNOWN ? checked(source.size(element)) : knownSize;
      byte[] array =
          size >= EagerSender.DIRECT_BYTES && size <= Frame.EAGER_LIMIT
              ? source.asArray(element)
              : null;
      if (array != null) {
        return sendDirect(to, array);
      }
      offset = size > Frame.EAGER_LIMIT ? -1 : gate.eagerSender.begin(to, size);
      if (offset < 0) {
        headSize = size;
        return false;
      }
      source.encode(element, staging.bytes, offset, size);
    } catch (Throwable e) {
      fail(e, element);
      return true;
    } finally {
      staging.setEncoding(false);
    }
    outstanding--;
    idleChecks = 0;
    if (isCancelled()) {
      source.discard(element);
      return true;
    }
    gate.eagerSender.end(to, offset, size);
    if (requesting) {
      queuedDuringBatch = !queue.isEmpty();
      eagerBatch.open(to, outstanding, largest);
    } else {
      resumeUnlessReplying(to);
    }
    return true;
  }

  private boolean sendDirect(SendStream to, byte[] array) {
    if (!gate.eagerSender.writeDirect(to, Payload.of(array), 0, array.length, this)) {
      headSize = array.length;
      return false;
    }
    outstanding--;
    idleChecks = 0;
    if (!requesting) {
      resumeUnlessReplying(to);
    }
    return true;
  }

  /** A reply to the packet that is being read needs no turn: it leaves when that packet ends. */
  private void resumeUnlessReplying(SendStream to) {
    if (!writer.isReceiving() || outstanding <= prefetch / 2) {
      to.resume(this);
    }
  }

  private void fail(Throwable thrown, T element) {
    failure = Failure.caller(thrown);
    cancelSource();
    source.discard(element);
    Objects.requireNonNull(stream).resume(this);
  }

  @Override
  long nextLength() {
    // Read before the queue: the source completes after its last element.
    boolean ended = completed;
    T head = queue.peek();
    if (head == null && !ended && ready && outstanding <= prefetch / 2) {
      if (requestedThisTurn) {
        // One request a turn, so that a source which is always ready cannot keep the engine.
        requestedThisTurn = false;
        Objects.requireNonNull(stream).wake();
        return NOT_YET;
      }
      requestMore();
      return failure != null ? DONE : nextLength();
    }
    requestedThisTurn = false;
    if (head == null) {
      if (ended && error != null) {
        failure = Failure.caller(error);
      }
      return ended ? DONE : NOT_YET;
    }
    if (headSize == UNKNOWN) {
      headSize = checked(source.size(head));
    }
    return headSize;
  }

  private void requestMore() {
    // Only elements that have come show that a larger request is safe.
    if (largest != NONE_SEEN) {
      prefetch =
          Math.clamp(
              slow ? prefetch / 2 : prefetch * 2L,
              outstanding + 1,
              Math.max(outstanding + 1, prefetchFor(largest)));
      largest = NONE_SEEN;
    }
    int count = prefetch - outstanding;
    outstanding = prefetch;
    long began = loop.timers().now();
    requesting = true;
    try {
      source.requestElements(count);
    } finally {
      requesting = false;
      closeBatch();
    }
    slow = loop.timers().now() - began > SLOW_REQUEST;
    requestedThisTurn = true;
  }

  private int checked(int size) {
    if (size < 0) {
      throw new IllegalArgumentException("the encoder gave a size of " + size);
    }
    if (size > largest) {
      largest = size;
      prefetch = Math.min(prefetch, prefetchFor(size));
    }
    return size;
  }

  private static int prefetchFor(int size) {
    return Math.clamp(PREFETCH_BYTES / Math.max(size, 1), 1, MAX_PREFETCH);
  }

  @Override
  void copyWhole(byte[] target, int offset, int length) {
    source.encode(Objects.requireNonNull(queue.peek()), target, offset, length);
  }

  @Override
  Payload payload() {
    if (headPayload == null) {
      T element = Objects.requireNonNull(queue.peek());
      byte[] array = source.asArray(element);
      if (array == null) {
        array = spareArrays.pollLast();
        if (array == null || array.length < headSize || array.length / 4 > headSize) {
          array = new byte[headSize];
        }
        gate.node.staging().setEncoding(true);
        source.encode(element, array, 0, headSize);
      }
      headPayload = new Payload.InArray(array, headSize, element);
    }
    return headPayload;
  }

  @Override
  boolean advance() {
    queue.poll();
    outstanding = Math.max(0, outstanding - 1);
    headSize = UNKNOWN;
    headPayload = null;
    idleChecks = 0;
    return false;
  }

  @Override
  @SuppressWarnings("unchecked") // It made that payload.
  void release(Payload payload, boolean taken) {
    if (payload instanceof Payload.InArray(byte[] array, long _, Object element)) {
      if (!taken) {
        loop.submit(() -> source.discard((T) element));
      } else if (array != element && !over) {
        spareArrays.add(array);
      }
    }
  }

  @Override
  boolean holdsTag() {
    return holdsTag;
  }

  /** Whether it waits for its source, which has been asked for more. */
  boolean isIdle() {
    return !completed && queue.isEmpty() && (!ready || outstanding > prefetch / 2);
  }

  @Override
  void finish() {
    if (failure != null) {
      cancelSource();
    }
    discardQueued();
    super.finish();
  }

  private void discardQueued() {
    spareArrays.clear();
    for (T element; (element = queue.poll()) != null; ) {
      source.discard(element);
    }
  }

  @Override
  boolean isExhausted() {
    if (!completed && ready && outstanding == 0) {
      // Some sources find their end only when they are asked for more.
      requestMore();
    }
    return completed && error == null && queue.isEmpty();
  }

  @Override
  public void run() {
    signalled.set(false);
    if (over && loop.isBorrowed()) {
      loop.submit(this);
    } else if (over) {
      discardQueued();
    } else {
      super.run();
    }
  }

  @Override
  void cancelSource() {
    source.cancelElements();
  }

  private void signal() {
    if (loop.inLoop()) {
      if (stream != null && !requesting) {
        stream.resume(this);
      } else if (over) {
        loop.execute(this);
      }
    } else if (!signalled.getAndSet(true) && isStarted()) {
      loop.submit(this);
    }
  }
}
