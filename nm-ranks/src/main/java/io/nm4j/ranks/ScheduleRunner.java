package io.nm4j.ranks;

import io.nm4j.core.spi.Completion;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.ReceiveHandler;
import io.nm4j.core.spi.ReceiveRequest;
import io.nm4j.core.spi.SendRequest;
import io.nm4j.ranks.schedule.MalformedPartsException;
import io.nm4j.ranks.schedule.Round;
import io.nm4j.ranks.schedule.Schedule;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the schedule of one call on one rank, with the engine's sends and receives. Owned by the
 * engine, except for {@link #cancel}.
 */
final class ScheduleRunner<T> implements Round, Runnable {
  /** Called once, in the engine. Neither method may throw. */
  interface Listener<T> {
    void succeeded(@Nullable T result);

    void failed(Failure why);
  }

  final Communicator comm;
  final long signature;

  /** Collectives count up from 0. A sendReceive has a negative number for each direction. */
  final long sequence;

  /** Unique among the communicator's pending calls. For a collective, its sequence number. */
  long key;

  /** How many of the watchdog's checks have found this pending. */
  long checksPending;

  final long sendSequence;
  final Schedule<T> schedule;
  private final Listener<T> listener;

  /** The messages of this round. */
  private final List<Transfer> transfers = new ArrayList<>(2);

  /** The sends that {@link #cancel} must stop. Guarded by itself. */
  private final List<SendTransfer> zeroCopySends = new ArrayList<>(0);

  private volatile boolean cancelled;
  private int unfinished;
  private boolean advancing;
  private boolean started;
  private boolean ended;

  /** Whether a send has failed. It is then no longer awaited, although it was not delivered. */
  boolean sendFailed;

  interface Transfer {
    boolean isSend();

    /** The rank that this still waits for, or -1. */
    int awaitedRank();

    /** Whether completing it needs that rank to act, and not only this rank's engine. */
    boolean needsPeer();

    void abandonTransfer();
  }

  ScheduleRunner(
      Communicator comm,
      long sequence,
      long sendSequence,
      long signature,
      Schedule<T> schedule,
      Listener<T> listener) {
    this.comm = comm;
    this.sequence = sequence;
    this.sendSequence = sendSequence;
    this.signature = signature;
    this.schedule = schedule;
    this.listener = listener;
  }

  /** Starts the call, or acts on its cancellation. */
  @Override
  public void run() {
    if (!started) {
      started = true;
      Failure earlier = comm.register(this);
      if (earlier != null) {
        fail(earlier);
      }
    }
    advance();
  }

  /** Any thread. Nothing that the caller writes to its arrays after this reaches another rank. */
  void cancel() {
    cancelled = true;
    VarHandle.fullFence();
    synchronized (zeroCopySends) {
      zeroCopySends.forEach(send -> send.request.withdraw());
    }
    comm.loop.execute(this);
  }

  BitSet awaitedRanks() {
    var ranks = new BitSet();
    transfers.stream()
        .mapToInt(Transfer::awaitedRank)
        .filter(rank -> rank >= 0)
        .forEach(ranks::set);
    return ranks;
  }

  Stream<Transfer> transfers() {
    return transfers.stream();
  }

  /**
   * Called when a peer will do no more for the selected transfers, and all that it sent has
   * arrived. Fails if one still needs the peer. Otherwise the engine may have yet to process what
   * arrived, so the watchdog's backoff restarts and it soon queries the peer again.
   */
  void failIfStalled(Predicate<Transfer> selected, Failure why) {
    if (transfers().filter(selected).anyMatch(t -> t.awaitedRank() >= 0 && t.needsPeer())) {
      fail(why);
    } else {
      checksPending = 0;
    }
  }

  void fail(Failure why) {
    fail(why, why);
  }

  /** Fails on this rank with one reason, and on the others with another. */
  private void fail(Failure local, Failure remote) {
    if (!ended) {
      ended = true;
      transfers.forEach(Transfer::abandonTransfer);
      comm.deregister(this, remote);
      listener.failed(local);
    }
  }

  private void failOnException(Throwable thrown) {
    String message =
        "rank %d failed in %s: %s".formatted(comm.rank, CallSignature.describe(signature), thrown);
    fail(Failure.caller(thrown), Failure.caller(new CollectiveException(message)));
  }

  private void advance() {
    if (advancing) {
      return; // A send has completed inside the step that posted it.
    }
    advancing = true;
    boolean done = false;
    T result = null;
    try {
      while (!ended && !done && !cancelled && unfinished == 0) {
        transfers.clear();
        done = !schedule.advance(this);
      }
      result = done ? schedule.result() : null;
    } catch (RuntimeException | Error e) {
      failOnException(e);
    }
    advancing = false;
    if (done && !ended) {
      ended = true;
      comm.deregister(this, null);
      listener.succeeded(result);
    } else if (cancelled && !ended) {
      String message =
          "rank %d cancelled %s".formatted(comm.rank, CallSignature.describe(signature));
      fail(Failure.caller(new CollectiveException(message)));
    }
  }

  private void onTransferComplete() {
    if (--unfinished == 0) {
      advance();
    }
  }

  @Override
  public void send(int rank, MemorySegment data) {
    PeerEndpoint peer = comm.peer(rank);
    byte[] envelope = Envelope.write(sendSequence, signature, data);
    VarHandle.acquireFence(); // Orders the copy of the data before the read of cancelled.
    if (cancelled || ended) {
      return;
    }
    track(new SendTransfer(peer, Envelope.TAG, envelope)).request.start();
    if (!Envelope.fitsInline(data) && !ended) {
      SendTransfer payload = track(new SendTransfer(peer, sendSequence, data));
      synchronized (zeroCopySends) {
        zeroCopySends.removeIf(earlier -> earlier.awaitedRank() < 0);
        zeroCopySends.add(payload);
      }
      if (!cancelled) {
        payload.request.start();
      }
    }
  }

  @Override
  public void receive(int rank, MemorySegment into) {
    postReceive(new ReceiveTransfer(comm.peer(rank), into, null));
  }

  @Override
  public void receive(int rank, Consumer<byte[]> consumer) {
    postReceive(new ReceiveTransfer(comm.peer(rank), MemorySegment.NULL, consumer));
  }

  private void postReceive(ReceiveTransfer transfer) {
    if (!ended) {
      transfer.peer.post(sequence, track(transfer));
    }
  }

  private <X extends Transfer> X track(X transfer) {
    transfers.add(transfer);
    unfinished++;
    return transfer;
  }

  private void failOnPeer(PeerEndpoint peer, Failure why) {
    fail(comm.attributeToRank(peer.rank, signature, why));
  }

  private final class SendTransfer implements Completion, Transfer {
    private final SendRequest request;
    private final PeerEndpoint peer;
    private boolean sent;

    SendTransfer(PeerEndpoint peer, long tag, Object message) {
      request = peer.gate.newSend(comm.spaceOf(peer.rank), tag, false, message, this);
      this.peer = peer;
    }

    @Override
    public void finished(@Nullable Failure failure) {
      sent = true;
      if (failure == null) {
        onTransferComplete();
      } else {
        sendFailed = true;
        // Deferred, because the peer may have sent a more precise reason before it left.
        comm.loop.defer(() -> failOnPeer(peer, failure));
      }
    }

    @Override
    public boolean isSend() {
      return true;
    }

    @Override
    public int awaitedRank() {
      return sent ? -1 : peer.rank;
    }

    @Override
    public boolean needsPeer() {
      return !request.isOver();
    }

    @Override
    public void abandonTransfer() {
      if (!sent) {
        request.withdraw();
      }
    }
  }

  private final class ReceiveTransfer implements PeerEndpoint.EnvelopeHandler, Transfer {
    private final PeerEndpoint peer;
    private final @Nullable Consumer<byte[]> consumer;
    private MemorySegment into;
    private byte[] array = Communicator.NO_BYTES;
    private @Nullable ReceiveRequest payload;
    private boolean matched;
    private boolean received;

    ReceiveTransfer(PeerEndpoint peer, MemorySegment into, @Nullable Consumer<byte[]> consumer) {
      this.peer = peer;
      this.into = into;
      this.consumer = consumer;
    }

    @Override
    public void onEnvelope(MemorySegment memory, long offset, long length) {
      try {
        long peerSignature = Envelope.signature(memory, offset);
        if (peerSignature != signature) {
          fail(comm.mismatch(sequence, signature, peer.rank, peerSignature));
          return;
        }
        boolean inline = Envelope.hasInlinePayload(memory, offset);
        long bytes =
            inline ? length - Envelope.HEADER_BYTES : Envelope.announcedLength(memory, offset);
        if (consumer != null) {
          if (bytes < 0 || bytes > Integer.MAX_VALUE) {
            throw malformed("it announces " + bytes + " bytes");
          }
          array = new byte[(int) bytes];
          into = MemorySegment.ofArray(array);
        }
        requireLength(bytes);
        if (!inline) {
          payload =
              peer.gate.select(comm.space(), sequence, -1).newReceive(into, new PayloadHandler());
          payload.addDemand(1);
          payload.start();
          return;
        }
        MemorySegment.copy(memory, offset + Envelope.HEADER_BYTES, into, 0, bytes);
      } catch (RuntimeException | OutOfMemoryError e) {
        failOnException(e);
        return;
      }
      complete(into.byteSize());
    }

    @Override
    public void onPeerFailure(Failure why) {
      comm.loop.defer(() -> failOnPeer(peer, why));
    }

    @Override
    public boolean isSend() {
      return false;
    }

    @Override
    public int awaitedRank() {
      return received ? -1 : peer.rank;
    }

    @Override
    public boolean needsPeer() {
      long tag = payload == null ? Envelope.TAG : sequence;
      return !matched && !peer.gate.hasQueued(comm.space(), tag);
    }

    @Override
    public void abandonTransfer() {
      if (payload != null) {
        payload.withdraw();
      }
      peer.discard(sequence);
    }

    private void complete(long bytes) {
      try {
        requireLength(bytes);
        received = true;
        if (consumer != null) {
          consumer.accept(array);
        }
      } catch (MalformedPartsException e) {
        failOnException(malformed(e.getMessage()));
      } catch (RuntimeException | OutOfMemoryError e) {
        failOnException(e);
      }
      onTransferComplete();
    }

    private CollectiveException malformed(@Nullable String fault) {
      return new CollectiveException("rank " + peer.rank + " sent a malformed message: " + fault);
    }

    private void requireLength(long bytes) {
      if (bytes != into.byteSize()) {
        throw new CollectiveException(
            "rank %d sent %d bytes where %d were due".formatted(peer.rank, bytes, into.byteSize()));
      }
    }

    private final class PayloadHandler implements ReceiveHandler {
      @Override
      public boolean isInternal() {
        return true;
      }

      @Override
      public boolean runsOnAnyThread() {
        return true;
      }

      @Override
      public boolean take(IncomingMessage message) {
        if (payload == null || !payload.settle()) {
          return false;
        }
        matched = true;
        // Deferred, so that the transfer is settled before the next step computes.
        long length = message.length();
        comm.loop.defer(() -> complete(length));
        return true;
      }

      @Override
      public void end(Failure why) {
        onPeerFailure(
            why.kind() == Failure.Kind.TOO_SMALL
                ? Failure.caller(malformed("it is longer than its envelope announced"))
                : why);
      }
    }
  }
}
