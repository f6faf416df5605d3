package io.nm4j.rsocket;

import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.nm4j.core.log.Log;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Passes a peer's demand on to this side's streams only as fast as their frames are sent. Safe for
 * any thread.
 *
 * <p>RSocket has no flow control between a stream and its transport. Asked for everything, a ready
 * source emits inside one callback, which keeps the engine from sending until the queue overflows.
 * So this lowers the demand in the frames that arrive, and grants the rest later with REQUEST_N
 * frames of its own. The peer sees none of that. A resumable session counts the bytes of every
 * frame on both sides, so it is not paced.
 *
 * <p>A source that emits by itself, and not in answer to a request, may be unable to wait. It gets
 * more demand before each of its emissions returns, for as long as the queue has room.
 */
final class DemandPacer {
  private static final Log PAUSED = Log.warning();
  private static final int FIRST_WINDOW = 32;
  private static final int MAX_WINDOW = 4096;
  private static final int WINDOW_BYTES = 256 << 10;

  private final IntObjectMap<Stream> streams = new IntObjectHashMap<>();
  private final Executor executor;
  private final Consumer<byte[]> inject;

  /** The limit on the sum of all streams' windows. */
  private final long sharedBytes;

  private volatile boolean enabled;

  /** The stream whose demand the engine is passing to RSocket now, or 0. Only for the engine. */
  private int requesting;

  /** The executor runs a task after the current callback; {@code inject} gives RSocket a frame. */
  DemandPacer(TransportOptions options, Executor executor, Consumer<byte[]> inject) {
    this.executor = executor;
    this.inject = inject;
    sharedBytes = options.maxQueuedBytes / 4;
    enabled = options.pacing;
  }

  /**
   * Inspects a frame before RSocket does, and may lower the demand in it.
   *
   * @param mayInject whether RSocket has requested an unbounded number of frames
   * @return false if the frame is to be withheld
   */
  synchronized boolean received(byte[] frame, boolean mayInject) {
    if (!enabled) {
      return true;
    }
    int type = FrameHeader.type(frame);
    switch (type) {
      case FrameHeader.REQUEST_STREAM, FrameHeader.REQUEST_CHANNEL -> {
        int id = FrameHeader.stream(frame);
        if (mayInject && FrameHeader.demand(frame) > 0 && !streams.containsKey(id)) {
          open(id, false).requested(frame);
        }
      }
      case FrameHeader.REQUEST_N -> {
        Stream stream = streams.get(FrameHeader.stream(frame));
        return stream == null
            || !mayInject
            || FrameHeader.demand(frame) <= 0
            || stream.requested(frame);
      }
      case FrameHeader.CANCEL, FrameHeader.ERROR -> streams.remove(FrameHeader.stream(frame));
      default -> watchForResumption(type, frame);
    }
    return true;
  }

  /**
   * Inspects a frame that RSocket has queued, on the thread that made it.
   *
   * @param hasRoom whether the queue can take more; it may wait for that
   */
  void queued(byte[] frame, boolean inEngine, BooleanSupplier hasRoom) {
    if (!enabled || FrameHeader.type(frame) != FrameHeader.PAYLOAD) {
      return;
    }
    Stream stream;
    synchronized (this) {
      stream = streams.isEmpty() ? null : streams.get(FrameHeader.stream(frame));
      if (stream == null || !stream.emitted(frame) || (inEngine && requesting == stream.id)) {
        return;
      }
    }
    int portion = stream.topUp(hasRoom.getAsBoolean());
    if (portion > 0) {
      inject.accept(FrameHeader.requestN(stream.id, portion));
    }
  }

  /** Inspects a frame as it leaves the queue. */
  synchronized void sent(byte[] frame) {
    if (!enabled) {
      return;
    }
    int type = FrameHeader.type(frame);
    switch (type) {
      case FrameHeader.PAYLOAD -> {
        Stream stream = streams.isEmpty() ? null : streams.get(FrameHeader.stream(frame));
        if (stream != null) {
          stream.sent(frame);
        }
      }
      case FrameHeader.REQUEST_CHANNEL -> {
        if (!FrameHeader.has(frame, FrameHeader.COMPLETE)) {
          open(FrameHeader.stream(frame), true);
        }
      }
      case FrameHeader.CANCEL -> {
        // A responder's cancel stops only what it receives.
        Stream stream = streams.get(FrameHeader.stream(frame));
        if (stream != null && stream.requester) {
          streams.remove(stream.id);
        }
      }
      case FrameHeader.ERROR -> streams.remove(FrameHeader.stream(frame));
      default -> watchForResumption(type, frame);
    }
  }

  /** Runs the task that gives RSocket a frame of a stream, which may hold demand. In the engine. */
  void passOn(int id, Runnable delivery) {
    requesting = id;
    try {
      delivery.run();
    } finally {
      requesting = 0;
      synchronized (this) {
        Stream stream = streams.get(id);
        if (stream != null) {
          stream.undelivered = 0;
        }
      }
    }
  }

  synchronized int streamCount() {
    return streams.size();
  }

  private void watchForResumption(int type, byte[] frame) {
    if (type == FrameHeader.RESUME
        || (type == FrameHeader.SETUP && FrameHeader.has(frame, FrameHeader.RESUMABLE))) {
      enabled = false;
    }
  }

  private Stream open(int id, boolean requester) {
    Stream stream = new Stream(id, requester);
    streams.put(id, stream);
    return stream;
  }

  /** The payloads that this side sends on one stream. */
  private final class Stream implements Runnable {
    final int id;
    final boolean requester;

    /** Demand that the peer gave and the source has not seen. */
    private long withheld;

    /** Demand that the source has seen, and whose payloads are not yet sent. */
    private int granted;

    /** The part of that for which the source has emitted nothing yet. */
    private int unused;

    /** The part of that which the engine is still passing on, so the source may lack it. */
    private int undelivered;

    /** Whether a top-up has been refused since the last grant. */
    private boolean paused;

    private boolean warned;
    private int window = FIRST_WINDOW;
    private long payloadBytes;
    private long largestPayload;
    private boolean scheduled;

    Stream(int id, boolean requester) {
      this.id = id;
      this.requester = requester;
    }

    /** Records a frame's demand, and lowers it to what is granted now. False if that is 0. */
    boolean requested(byte[] frame) {
      int count = FrameHeader.demand(frame);
      boolean unbounded = count == FrameHeader.UNBOUNDED || withheld + count < 0;
      withheld = unbounded ? Long.MAX_VALUE : withheld + count;
      int portion = grant();
      FrameHeader.setDemand(frame, portion);
      return portion > 0;
    }

    /** Returns whether the source is running out of demand that the peer has given. */
    boolean emitted(byte[] frame) {
      payloadBytes += frame.length + OutboundFrames.OVERHEAD;
      if (FrameHeader.has(frame, FrameHeader.FOLLOWS)
          || FrameHeader.has(frame, FrameHeader.COMPLETE)) {
        return false;
      }
      largestPayload = Math.max(largestPayload, payloadBytes);
      payloadBytes = 0;
      unused = Math.max(0, unused - 1);
      return withheld > 0 && !paused && unused - undelivered <= reserve() / 2;
    }

    int topUp(boolean hasRoom) {
      synchronized (DemandPacer.this) {
        if (hasRoom) {
          return give(reserve() - Math.max(0, unused - undelivered));
        }
        paused = true;
        if (!warned) {
          warned = true;
          PAUSED.log(
              "RSocket stream {} is paused, since half of maxQueuedBytes waits for a slow peer; a source that cannot take back-pressure loses items meanwhile",
              id);
        }
        return 0;
      }
    }

    void sent(byte[] frame) {
      if (FrameHeader.has(frame, FrameHeader.FOLLOWS)) {
        return;
      }
      if (FrameHeader.has(frame, FrameHeader.COMPLETE)) {
        streams.remove(id);
      } else if (FrameHeader.has(frame, FrameHeader.NEXT)) {
        granted = Math.max(0, granted - 1);
        if (withheld > 0 && granted <= window / 2 && !scheduled) {
          scheduled = true;
          executor.execute(this);
        }
      }
    }

    @Override
    public void run() {
      int portion;
      synchronized (DemandPacer.this) {
        scheduled = false;
        portion = streams.get(id) == this ? grant() : 0;
      }
      if (portion > 0) {
        passOn(id, () -> inject.accept(FrameHeader.requestN(id, portion)));
      }
    }

    private int grant() {
      if (largestPayload > 0) {
        long bytes = Math.min(WINDOW_BYTES, sharedBytes / streams.size());
        window = Math.clamp(bytes / largestPayload, 1, MAX_WINDOW);
        // Decays, so that a rare large payload does not shrink the window permanently.
        largestPayload -= largestPayload / 8;
      }
      paused = false;
      undelivered = give(window - granted);
      return undelivered;
    }

    /** The demand that a source which emits by itself keeps in hand. */
    private int reserve() {
      return Math.clamp(
          sharedBytes / Math.max(1, streams.size() * largestPayload), 1, FIRST_WINDOW);
    }

    private int give(int wanted) {
      int portion = (int) Math.min(withheld, Math.max(0, wanted));
      granted += portion;
      unused += portion;
      withheld -= withheld == Long.MAX_VALUE ? 0 : portion;
      return portion;
    }
  }
}
