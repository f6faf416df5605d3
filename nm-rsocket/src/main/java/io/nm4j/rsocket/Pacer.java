package io.nm4j.rsocket;

import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * Passes a peer's demand on to this side's streams only as fast as their frames leave. Owned by the
 * engine.
 *
 * <p>RSocket has no flow control between a stream and its transport. Asked for everything, a ready
 * source emits inside one callback, which keeps the engine from sending until the queue overflows.
 * So this lowers the demand in the frames that arrive, and makes up the rest with REQUEST_N frames
 * of its own. The peer sees none of that. A resumable session counts the bytes of every frame on
 * both sides, so it is left alone.
 */
final class Pacer {
  private static final int FIRST_WINDOW = 32;
  private static final int MAX_WINDOW = 4096;
  private static final int WINDOW_BYTES = 256 << 10;

  private final IntObjectMap<Stream> streams = new IntObjectHashMap<>();
  private final Executor later;
  private final Consumer<byte[]> inject;

  /** What the windows of all streams may add up to. */
  private final long sharedBytes;

  private boolean enabled;

  /** Takes what runs a task outside the current callback, and what hands RSocket a frame. */
  Pacer(TransportOptions options, Executor later, Consumer<byte[]> inject) {
    this.later = later;
    this.inject = inject;
    sharedBytes = options.maxQueuedBytes / 4;
    enabled = options.pacing;
  }

  /**
   * Sees a frame before RSocket does, and may lower the demand in it.
   *
   * @param mayInject whether RSocket takes any number of frames from now on
   * @return false if the frame is to be withheld
   */
  boolean received(byte[] frame, boolean mayInject) {
    int type = Frames.type(frame);
    if (!enabled || type == Frames.PAYLOAD) {
      return true;
    }
    switch (type) {
      case Frames.REQUEST_STREAM, Frames.REQUEST_CHANNEL -> {
        int id = Frames.stream(frame);
        if (mayInject && Frames.demand(frame) > 0 && !streams.containsKey(id)) {
          open(id, false).requested(frame);
        }
      }
      case Frames.REQUEST_N -> {
        Stream stream = streams.get(Frames.stream(frame));
        return stream == null || !mayInject || Frames.demand(frame) <= 0 || stream.requested(frame);
      }
      case Frames.CANCEL, Frames.ERROR -> streams.remove(Frames.stream(frame));
      default -> watchForResumption(type, frame);
    }
    return true;
  }

  /** Sees a frame as it leaves the queue. */
  void sent(byte[] frame) {
    if (!enabled) {
      return;
    }
    int type = Frames.type(frame);
    switch (type) {
      case Frames.PAYLOAD -> {
        Stream stream = streams.isEmpty() ? null : streams.get(Frames.stream(frame));
        if (stream != null) {
          stream.sent(frame);
        }
      }
      case Frames.REQUEST_CHANNEL -> {
        if (!Frames.has(frame, Frames.COMPLETE)) {
          open(Frames.stream(frame), true);
        }
      }
      case Frames.CANCEL -> {
        // A responder's cancel stops only what it receives.
        Stream stream = streams.get(Frames.stream(frame));
        if (stream != null && stream.requester) {
          streams.remove(stream.id);
        }
      }
      case Frames.ERROR -> streams.remove(Frames.stream(frame));
      default -> watchForResumption(type, frame);
    }
  }

  int streamCount() {
    return streams.size();
  }

  private void watchForResumption(int type, byte[] frame) {
    if (type == Frames.RESUME || (type == Frames.SETUP && Frames.has(frame, Frames.RESUMABLE))) {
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

    /** Demand that the source has seen, and whose payloads have not left. */
    private int granted;

    private int window = FIRST_WINDOW;
    private long payloadBytes;
    private long largest;
    private boolean due;

    Stream(int id, boolean requester) {
      this.id = id;
      this.requester = requester;
    }

    /** Takes the demand in a frame, and puts back what may pass. False if that is none. */
    boolean requested(byte[] frame) {
      int count = Frames.demand(frame);
      withheld =
          count == Frames.UNBOUNDED || withheld + count < 0 ? Long.MAX_VALUE : withheld + count;
      int portion = grant();
      Frames.setDemand(frame, portion);
      return portion > 0;
    }

    void sent(byte[] frame) {
      payloadBytes += frame.length + OutboundFrames.OVERHEAD;
      if (Frames.has(frame, Frames.FOLLOWS)) {
        return;
      }
      if (Frames.has(frame, Frames.COMPLETE)) {
        streams.remove(id);
      } else if (Frames.has(frame, Frames.NEXT)) {
        largest = Math.max(largest, payloadBytes);
        payloadBytes = 0;
        granted = Math.max(0, granted - 1);
        if (withheld > 0 && granted <= window / 2 && !due) {
          due = true;
          later.execute(this);
        }
      }
    }

    @Override
    public void run() {
      due = false;
      int portion = streams.get(id) == this ? grant() : 0;
      if (portion > 0) {
        inject.accept(Frames.requestN(id, portion));
      }
    }

    private int grant() {
      if (largest > 0) {
        long bytes = Math.min(WINDOW_BYTES, sharedBytes / streams.size());
        window = Math.clamp(bytes / largest, 1, MAX_WINDOW);
        // Forgets slowly, so that a rare large payload does not narrow the window for good.
        largest -= largest / 8;
      }
      int portion = (int) Math.min(withheld, Math.max(0, window - granted));
      granted += portion;
      withheld -= withheld == Long.MAX_VALUE ? 0 : portion;
      return portion;
    }
  }
}
