package io.nm4j.ranks;

import io.nm4j.core.spi.Failure;
import io.nm4j.ranks.launcher.RankNames;
import io.nm4j.ranks.reduce.Tiles;
import io.nm4j.ranks.schedule.Destination;
import io.nm4j.ranks.schedule.MalformedPartsException;
import io.nm4j.ranks.schedule.Round;
import io.nm4j.ranks.schedule.Schedule;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the schedule of one call on one rank, with the engine's sends and receives. Owned by the
 * engine, except for {@link #cancel}. The engine holds its monitor while it writes to the caller's
 * memory or changes the list of transfers, and calls no subscriber meanwhile.
 */
final class ScheduleRunner implements Round, Runnable {
  /** Called once, in the engine. Neither method may throw. */
  interface Listener {
    void succeeded();

    void failed(Failure why);
  }

  final Communicator comm;
  final long signature;

  /** Collectives count up from 0. A sendReceive has a negative number for each direction. */
  final long sequence;

  final long sendSequence;
  final Schedule schedule;

  /** Unique among the communicator's pending calls. For a collective, its sequence number. */
  long key;

  /**
   * How many of the watchdog's checks have found this pending; and how many since it last restarted
   * its back-off.
   */
  long age;

  long checksPending;

  /** Whether a send has failed. It is then no longer awaited, although it was not delivered. */
  boolean sendFailed;

  private final Listener listener;

  /** The messages and copies of this round. */
  private final List<Transfer> transfers = new ArrayList<>(2);

  private Workspace.@Nullable Scratch scratch;
  private volatile boolean cancelled;
  private int unfinished;
  private boolean receivesLong;
  private boolean advancing;
  private boolean started;
  private boolean ended;

  ScheduleRunner(
      Communicator comm,
      long sequence,
      long sendSequence,
      long signature,
      Schedule schedule,
      Listener listener) {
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

  /** Any thread. Once it returns, the engine neither reads nor writes the caller's memory. */
  void cancel() {
    cancelled = true;
    VarHandle.fullFence();
    withdrawTransfers();
    comm.loop.execute(this);
  }

  boolean isCancelled() {
    return cancelled;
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

  /** Deferred, because the peer may have sent a more precise reason before it left. */
  void failOnPeer(PeerEndpoint peer, Failure why) {
    comm.loop.defer(
        () -> {
          if (why.kind() == Failure.Kind.CALLER && why.cause() != null) {
            failOnException(why.cause());
          } else {
            fail(comm.attributeToRank(peer.rank, CallSignature.describe(signature), why));
          }
        });
  }

  void failOnException(Throwable thrown) {
    Throwable local =
        thrown instanceof MalformedPartsException
            ? new CollectiveException(String.valueOf(thrown.getMessage()))
            : thrown;
    String message =
        "rank %d failed in %s: %s".formatted(comm.rank, CallSignature.describe(signature), local);
    fail(Failure.caller(local), Failure.caller(new CollectiveException(message)));
  }

  void transferComplete() {
    if (--unfinished > 0) {
      return;
    }
    if (receivesLong) {
      // The peers' sends end when they hear of this. That goes out first, so all compute at once.
      comm.loop.defer(this);
    } else {
      advance();
    }
  }

  @Override
  public void send(int rank, MemorySegment data) {
    transfers.add(new SendTransfer(this, comm.peer(rank), data));
  }

  @Override
  public void receive(int rank, MemorySegment into) {
    receivesLong |= !Envelope.fitsInline(into);
    transfers.add(new ReceiveTransfer(this, comm.peer(rank), into, null, 0));
  }

  @Override
  public void receive(int rank, Destination into, int part) {
    transfers.add(new ReceiveTransfer(this, comm.peer(rank), Schedule.EMPTY, into, part));
  }

  @Override
  public void copy(MemorySegment from, MemorySegment to) {
    if (from.byteSize() > CopyTransfer.SLICE / 8 && !from.equals(to)) {
      transfers.add(new CopyTransfer(this, from, to));
    } else if (!from.equals(to)) {
      MemorySegment.copy(from, 0, to, 0, from.byteSize());
    }
  }

  @Override
  public MemorySegment scratch(long bytes, MemorySegment like) {
    releaseScratch();
    scratch = comm.job.workspace.acquire(bytes, like.isNative() && bytes > CopyTransfer.SLICE);
    return scratch.segment();
  }

  @Override
  public Tiles tiles() {
    return comm.job.workspace.tiles;
  }

  /** Such as "collective 3, allReduce(double[8], SUM), for ranks 1-2". */
  @Override
  public String toString() {
    BitSet awaited = awaitedRanks();
    return (sequence >= 0 ? "collective " + (sequence + 1) + ", " : "")
        + CallSignature.describe(signature)
        + (awaited.isEmpty() ? "" : ", for " + RankNames.of(awaited));
  }

  /** Fails on this rank with one reason, and on the others with another. */
  private void fail(Failure local, Failure remote) {
    if (!ended) {
      ended = true;
      withdrawTransfers();
      if (scratch != null) {
        scratch.free(); // A device may still be writing to it.
      }
      comm.deregister(this, remote);
      listener.failed(local);
    }
  }

  private synchronized void withdrawTransfers() {
    transfers.forEach(Transfer::withdraw);
  }

  private void advance() {
    if (advancing) {
      return; // A transfer has completed inside the round that started it.
    }
    advancing = true;
    boolean done = false;
    try {
      while (!ended && !done && !cancelled && unfinished == 0) {
        done = !step();
        unfinished = transfers.size();
        for (int i = 0; i < transfers.size() && !ended; i++) {
          transfers.get(i).start();
        }
      }
    } catch (RuntimeException | Error e) {
      failOnException(e);
    }
    advancing = false;
    if (done && !ended) {
      ended = true;
      releaseScratch();
      comm.deregister(this, null);
      listener.succeeded();
    } else if (cancelled && !ended) {
      String message =
          "rank %d cancelled %s".formatted(comm.rank, CallSignature.describe(signature));
      fail(Failure.caller(new CollectiveException(message)));
    }
  }

  private synchronized boolean step() {
    transfers.clear();
    receivesLong = false;
    return cancelled || schedule.advance(this);
  }

  private void releaseScratch() {
    if (scratch != null) {
      comm.job.workspace.release(scratch);
      scratch = null;
    }
  }
}
