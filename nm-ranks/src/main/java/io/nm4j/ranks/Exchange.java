package io.nm4j.ranks;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.receive.Arrival;
import io.nm4j.core.receive.Receive;
import io.nm4j.core.send.SingleSend;
import io.nm4j.ranks.schedule.Round;
import io.nm4j.ranks.schedule.Schedule;
import io.nm4j.ranks.schedule.SendReceive;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One collective on one rank: runs a schedule on the engine's sends and receives. Owned by the
 * engine, except for {@link #cancel}.
 */
final class Exchange<T> implements Round, Runnable {
  /** Told once, in the engine. Neither method may throw. */
  interface Listener<T> {
    void succeeded(@Nullable T result);

    void failed(Failure why);
  }

  final Group group;
  final long signature;

  /** Collectives count up from 0. A sendReceive has a negative number for each direction. */
  final long number;

  /** Tells this from the group's other pending exchanges. A collective's is its number. */
  long key;

  /** How many of the referee's rounds have found this pending. */
  long age;

  private final long sendNumber;
  private final Schedule<T> schedule;
  private final Listener<T> listener;

  /** The messages of this round. */
  private final List<Transfer> transfers = new ArrayList<>(2);

  /** The sends that {@link #cancel} must stop. Guarded by itself. */
  private final List<Outgoing> fromCallersMemory = new ArrayList<>(0);

  private volatile boolean cancelled;
  private int unfinished;
  private boolean advancing;
  private boolean started;
  private boolean over;

  /** Whether a send has failed, so that it is no longer awaited and yet not done. */
  private boolean cutShort;

  private interface Transfer {
    /** The rank that this still waits for, or -1. */
    int awaited();

    /** Whether that rank has more to do for it, as opposed to this rank's engine alone. */
    boolean needsPeer();

    void abandonTransfer();
  }

  Exchange(
      Group group,
      long number,
      long sendNumber,
      long signature,
      Schedule<T> schedule,
      Listener<T> listener) {
    this.group = group;
    this.number = number;
    this.sendNumber = sendNumber;
    this.signature = signature;
    this.schedule = schedule;
    this.listener = listener;
  }

  /** Starts the exchange, or acts on its cancellation. */
  @Override
  public void run() {
    if (!started) {
      started = true;
      Failure earlier = group.enter(this);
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
    synchronized (fromCallersMemory) {
      fromCallersMemory.forEach(Outgoing::withdraw);
    }
    group.loop.execute(this);
  }

  BitSet awaited() {
    var ranks = new BitSet();
    transfers.stream().mapToInt(Transfer::awaited).filter(rank -> rank >= 0).forEach(ranks::set);
    return ranks;
  }

  /**
   * A rank will do no more for this exchange, and all that it did has arrived. Fails if that is not
   * enough. Should the engine have yet to look at some of it, the referee soon asks again.
   */
  void desertedBy(int rank, Failure why) {
    if (transfers.stream().anyMatch(one -> one.awaited() == rank && one.needsPeer())) {
      fail(why);
    } else {
      age = 0;
    }
  }

  /** Likewise for one half of a sendReceive. */
  void desertedIn(long half, Failure why) {
    if (transfersOf(half).anyMatch(one -> one.awaited() >= 0 && one.needsPeer())) {
      fail(why);
    } else {
      age = 0;
    }
  }

  /** The {@linkplain Halves halves} of a sendReceive. A collective has none. */
  long[] halves() {
    if (!(schedule instanceof SendReceive call)) {
      return new long[0];
    }
    long out = Halves.of(sendNumber, call.destination, true);
    long in = Halves.of(number, call.source, false);
    if (call.destination < 0) {
      return call.source < 0 ? new long[0] : new long[] {in};
    }
    return call.source < 0 ? new long[] {out} : new long[] {out, in};
  }

  /** Whether all the messages of a half have been posted, and have gone or come. */
  boolean hasDone(long half) {
    return !cutShort
        && transfersOf(half).findAny().isPresent()
        && transfersOf(half).allMatch(one -> one.awaited() < 0);
  }

  private Stream<Transfer> transfersOf(long half) {
    return transfers.stream()
        .filter(one -> (one instanceof Exchange<?>.Outgoing) == Halves.sends(half));
  }

  void fail(Failure why) {
    fail(why, why);
  }

  /** Fails on this rank with one reason, and on the others with another. */
  private void fail(Failure here, Failure elsewhere) {
    if (!over) {
      over = true;
      transfers.forEach(Transfer::abandonTransfer);
      group.leave(this, elsewhere);
      listener.failed(here);
    }
  }

  private void threw(Throwable thrown) {
    String message =
        "rank %d failed in %s: %s".formatted(group.rank, Signature.describe(signature), thrown);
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
      while (!over && !done && !cancelled && unfinished == 0) {
        transfers.clear();
        done = !schedule.advance(this);
      }
      result = done ? schedule.result() : null;
    } catch (RuntimeException | Error e) {
      threw(e);
    }
    advancing = false;
    if (done && !over) {
      over = true;
      group.leave(this, null);
      listener.succeeded(result);
    } else if (cancelled && !over) {
      String message = "rank %d cancelled %s".formatted(group.rank, Signature.describe(signature));
      fail(Failure.caller(new CollectiveException(message)));
    }
  }

  private void finishOne() {
    if (--unfinished == 0) {
      advance();
    }
  }

  @Override
  public void send(int rank, MemorySegment data) {
    Peer peer = group.peer(rank);
    byte[] envelope = Envelope.write(sendNumber, signature, data);
    VarHandle.acquireFence(); // The copy comes before the look at the flag.
    if (cancelled || over) {
      return;
    }
    post(new Outgoing(peer, envelope)).start();
    if (!Envelope.holds(data) && !over) {
      Outgoing payload = post(new Outgoing(peer, data));
      synchronized (fromCallersMemory) {
        fromCallersMemory.removeIf(earlier -> earlier.awaited() < 0);
        fromCallersMemory.add(payload);
      }
      if (!cancelled) {
        payload.start();
      }
    }
  }

  @Override
  public void receive(int rank, MemorySegment into) {
    expect(new Incoming(group.peer(rank), into, null));
  }

  @Override
  public void receive(int rank, Consumer<byte[]> consumer) {
    expect(new Incoming(group.peer(rank), MemorySegment.NULL, consumer));
  }

  private void expect(Incoming incoming) {
    if (!over) {
      incoming.peer.expect(number, post(incoming));
    }
  }

  private <X extends Transfer> X post(X transfer) {
    transfers.add(transfer);
    unfinished++;
    return transfer;
  }

  private void lost(Peer peer, Failure why) {
    fail(group.blame(peer.rank, signature, why));
  }

  private final class Outgoing extends SingleSend implements Transfer {
    private final Peer peer;
    private boolean sent;

    Outgoing(Peer peer, byte[] envelope) {
      super(peer.gate.outbox(), group.spaceOf(peer.rank), Envelope.TAG, false, envelope);
      this.peer = peer;
    }

    Outgoing(Peer peer, MemorySegment payload) {
      super(peer.gate.outbox(), group.spaceOf(peer.rank), sendNumber, false, payload);
      this.peer = peer;
    }

    @Override
    protected void finished(@Nullable Failure failure) {
      sent = true;
      if (failure == null) {
        finishOne();
      } else {
        cutShort = true;
        // The peer may have said why before it left, and that is a better answer.
        group.loop.defer(() -> lost(peer, failure));
      }
    }

    @Override
    public int awaited() {
      return sent ? -1 : peer.rank;
    }

    @Override
    public boolean needsPeer() {
      return !isOver();
    }

    @Override
    public void abandonTransfer() {
      if (!sent) {
        withdraw();
      }
    }
  }

  private final class Incoming implements Peer.Waiter, Transfer {
    private final Peer peer;
    private final @Nullable Consumer<byte[]> consumer;
    private MemorySegment into;
    private byte[] array = Group.NO_BYTES;
    private @Nullable Receive payload;
    private boolean taken;
    private boolean received;

    Incoming(Peer peer, MemorySegment into, @Nullable Consumer<byte[]> consumer) {
      this.peer = peer;
      this.into = into;
      this.consumer = consumer;
    }

    @Override
    public void open(MemorySegment memory, long offset, long length) {
      try {
        long theirs = Envelope.signature(memory, offset);
        if (theirs != signature) {
          fail(group.mismatch(number, signature, peer.rank, theirs));
          return;
        }
        boolean inside = Envelope.holdsPayload(memory, offset);
        long bytes = inside ? length - Envelope.HEAD : Envelope.announcedLength(memory, offset);
        if (consumer != null) {
          array = new byte[Math.toIntExact(bytes)];
          into = MemorySegment.ofArray(array);
        }
        requireLength(bytes);
        if (!inside) {
          payload = new Payload();
          payload.addDemand(1);
          payload.start();
          return;
        }
        MemorySegment.copy(memory, offset + Envelope.HEAD, into, 0, bytes);
      } catch (RuntimeException | OutOfMemoryError e) {
        threw(e);
        return;
      }
      complete(into.byteSize());
    }

    @Override
    public void lose(Failure why) {
      group.loop.defer(() -> lost(peer, why));
    }

    @Override
    public int awaited() {
      return received ? -1 : peer.rank;
    }

    @Override
    public boolean needsPeer() {
      long tag = payload == null ? Envelope.TAG : number;
      return !taken && peer.gate.inbox().queued(group.space(), tag) == 0;
    }

    @Override
    public void abandonTransfer() {
      if (payload != null) {
        payload.withdraw();
      }
      peer.forget(number);
    }

    private void complete(long bytes) {
      try {
        requireLength(bytes);
        received = true;
        if (consumer != null) {
          consumer.accept(array);
        }
      } catch (RuntimeException | OutOfMemoryError e) {
        threw(e);
      }
      finishOne();
    }

    private void requireLength(long bytes) {
      if (bytes != into.byteSize()) {
        throw new CollectiveException(
            "rank %d sent %d bytes where %d were due".formatted(peer.rank, bytes, into.byteSize()));
      }
    }

    private final class Payload extends Receive {
      Payload() {
        super(peer.gate.inbox().select(group.space(), number, -1), into);
      }

      @Override
      protected boolean take(Arrival message) {
        if (!settle()) {
          return false;
        }
        taken = true;
        // Deferred, so that the transfer is settled before the next step computes.
        long length = message.length();
        group.loop.defer(() -> complete(length));
        return true;
      }

      @Override
      protected void end(Failure why) {
        lose(why);
      }
    }
  }
}
