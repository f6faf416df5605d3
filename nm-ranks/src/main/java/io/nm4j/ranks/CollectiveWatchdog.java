package io.nm4j.ranks;

import io.nm4j.core.log.Log;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.ReceiveHandler;
import io.nm4j.core.spi.ReceiveRequest;
import io.nm4j.core.spi.TagSpacePolicy;
import io.nm4j.core.spi.TagSpaces;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.agrona.collections.Int2ObjectHashMap;

/**
 * Ensures that no rank waits for a collective that cannot end. Owned by the engine, except where a
 * method says otherwise.
 *
 * <p>A rank whose call fails reports that to the others, since most of them exchange no message
 * with the rank that caused it. A rank that has waited a while sends its call's signature to the
 * ranks that it waits for. That detects mismatches in which no message is ever sent, such as two
 * ranks that each name the other as the root.
 */
final class CollectiveWatchdog implements ReceiveHandler, TagSpacePolicy {
  private static final Log MALFORMED = Log.warning();
  static final long CHECK_INTERVAL_NANOS = 100_000_000;
  private static final long QUERY_TAG = 0;
  private static final long REPORT_TAG = 1;
  static final long AGREEMENT_TAG = 2;

  /** In checks, for calls whose answer may change with no message. */
  static final int LONGEST_BACKOFF = 32;

  /** The key of a query that is about no call. */
  private static final long NO_CALL = Long.MIN_VALUE;

  private final Job job;

  private final int controlSpace;

  private final Int2ObjectHashMap<Communicator> comms = new Int2ObjectHashMap<>();
  private final BitSet closedSpaces = new BitSet();
  private final AtomicInteger unsent = new AtomicInteger();
  private final WaitLog waits;
  private boolean dropScheduled;
  private boolean checkScheduled;

  CollectiveWatchdog(Job job, int controlSpace, Duration warnAfter) {
    waits = new WaitLog(warnAfter.toNanos() / CHECK_INTERVAL_NANOS);
    this.job = job;
    this.controlSpace = controlSpace;
  }

  /** Any thread. */
  void start() {

    job.engine.setPolicy(controlSpace, TagSpaces.FIRST_SERVICE - 1, this);
    ReceiveRequest receive = job.engine.select(controlSpace, 0, 0).newReceive(null, this);
    receive.addDemand(Long.MAX_VALUE);
    receive.start();
  }

  void add(Communicator comm) {
    comms.put(comm.space(), comm);
  }

  void close(Communicator comm) {
    comms.remove(comm.space());
    closeSpace(comm.space());
    comm.close();
  }

  /** Drops the messages of a world's space from now on, and answers its queries with LEFT. */
  void closeSpace(int space) {
    closedSpaces.set(space);
    scheduleDropObsolete();
  }

  /** Drops queued messages that no call will receive now, since they hold their gates' credit. */
  void scheduleDropObsolete() {
    if (!dropScheduled) {
      dropScheduled = true;
      job.loop.defer(
          () -> {
            dropScheduled = false;
            job.engine.dropObsolete();
          });
    }
  }

  /** A report that nothing more will come must not overtake the TAKEN of a payload. */
  @Override
  public boolean followsControlFrames(int space, long tag) {
    return space == controlSpace && tag == REPORT_TAG;
  }

  @Override
  public boolean isObsolete(Endpoint gate, int space, long tag) {
    Communicator comm = comms.get(space);
    return comm != null ? comm.isObsolete(gate, tag) : closedSpaces.get(space);
  }

  List<Communicator> worlds() {
    return List.copyOf(comms.values());
  }

  /** A member that has closed the world answers LEFT. */
  void askIfPresent(Communicator comm, int member) {
    if (member != comm.rank && !comm.members.isGone(member)) {
      comm.members.watch(member);
      query(comm, NO_CALL, member, 0);
    }
  }

  void closeAll() {
    List.copyOf(comms.values()).forEach(this::close);
  }

  /** Called while a call is pending. */
  void armTimer() {
    if (!checkScheduled) {
      checkScheduled = true;
      job.loop.schedule(CHECK_INTERVAL_NANOS, this::checkPending);
    }
  }

  /** Whether every message has been sent or has failed. Any thread. */
  boolean allSent() {
    return unsent.get() == 0;
  }

  void reportFailure(Communicator comm, int member, long sequence, Failure why) {
    send(comm.jobRankOf(member), failureMessage(why, comm.spaceOf(member), sequence));
  }

  /** Queries the awaited ranks of each call that has been pending for a long time. */
  void checkPending() {
    checkScheduled = false;
    for (Communicator comm : List.copyOf(comms.values())) {
      for (ScheduleRunner runner : comm.pending()) {
        armTimer();
        // The interval doubles, because a rank may compute for hours while the others wait.
        if (++runner.checksPending > 1 && Long.bitCount(runner.checksPending) == 1) {
          query(comm, runner);
        }
        if (waits.check(comm, ++runner.age, runner) && runner.sequence >= 0) {
          runner.awaitedRanks().stream()
              .forEach(rank -> query(comm, runner.key, rank, runner.signature, WaitLog.LONG_WAIT));
        }
      }
      for (Agreement agreement : comm.agreements.entered()) {
        armTimer();
        if (Long.bitCount(++agreement.age) == 1 || agreement.age % LONGEST_BACKOFF == 0) {
          agreement.repeat();
        }
        waits.check(comm, agreement.age, agreement);
      }
      if (comm.mailbox.check()) {
        armTimer();
      }
    }
  }

  private void query(Communicator comm, ScheduleRunner runner) {
    if (runner.sequence >= 0) {
      runner.awaitedRanks().stream()
          .forEach(rank -> query(comm, runner.key, rank, runner.signature));
    }
    for (long half : SendReceiveTracker.halves(runner)) {
      if (!SendReceiveTracker.isComplete(runner, half)) {
        query(
            comm,
            runner.key,
            SendReceiveTracker.partner(half),
            SendReceiveTracker.partnerHalf(half, comm.rank));
      }
    }
  }

  private void query(Communicator comm, long key, int member, long call) {
    query(comm, key, member, call, "");
  }

  private void query(Communicator comm, long key, int member, long call, String note) {
    send(
        comm.jobRankOf(member),
        new WatchdogMessage(
            WatchdogMessage.Kind.WAITING,
            member,
            comm.spaceOf(member),
            comm.space(),
            job.rank,
            key,
            call,
            note));
  }

  private void reply(WatchdogMessage query) {
    Communicator comm = comms.get(query.toSpace());
    if (closedSpaces.get(query.toSpace())) {
      send(
          query.fromJobRank(),
          new WatchdogMessage(
              WatchdogMessage.Kind.LEFT,
              query.rank(),
              /* toSpace= */ query.fromSpace(),
              /* fromSpace= */ query.toSpace(),
              job.rank,
              query.key(),
              0,
              ""));
    } else if (comm != null && query.key() >= 0) {
      int sender = comm.checkRank("sender", comm.memberOf(query.fromJobRank()));
      waits.queried(comm, sender, query);
      Failure why = comm.checkSignature(query.key(), query.signature(), sender);
      if (why != null) {
        reportFailure(comm, sender, query.key(), why);
      }
    } else if (comm != null
        && query.key() != NO_CALL
        && comm.sendReceives.hasEnded(query.signature())) {
      long half = query.signature();
      Failure why = comm.sendReceives.failureOf(half, comm.rank);
      send(
          query.fromJobRank(),
          failureMessage(why, query.fromSpace(), SendReceiveTracker.partnerHalf(half, comm.rank)));
    }
  }

  @Override
  public boolean take(IncomingMessage message) {
    try {
      if (message.tag() == AGREEMENT_TAG) {
        dispatch(AgreementMessage.decode(message.bytes()));
      } else {
        dispatch(WatchdogMessage.decode(message.bytes()));
      }
    } catch (RuntimeException e) {
      MALFORMED.logThrown(e, "ignored a malformed control message from another rank");
    }
    return true;
  }

  private void dispatch(AgreementMessage message) {
    Communicator comm = comms.get(message.toSpace());
    if (comm != null) {
      comm.checkRank("sender", message.from());
      comm.agreements.received(message);
    } else if (closedSpaces.get(message.toSpace())) {
      send(
          message.fromJobRank(),
          new WatchdogMessage(
              WatchdogMessage.Kind.LEFT,
              message.to(),
              message.fromSpace(),
              message.toSpace(),
              job.rank,
              NO_CALL,
              0,
              ""));
    }
  }

  private void dispatch(WatchdogMessage message) {
    Communicator comm = comms.get(message.toSpace());
    if (message.kind() == WatchdogMessage.Kind.WAITING) {
      reply(message);
    } else if (comm != null && message.kind() == WatchdogMessage.Kind.LEFT) {
      comm.onMemberClosed(message.key(), comm.checkRank("sender", message.rank()));
    } else if (comm != null) {
      comm.onRemoteFailure(
          message.key(),
          switch (message.kind()) {
            case FAILED_LOST -> job.relayedLoss(message.text());
            case FAILED_CLOSED -> Failure.closed(message.text());
            default -> Failure.caller(new CollectiveException(message.text()));
          });
    }
  }

  private WatchdogMessage failureMessage(Failure why, int toSpace, long sequence) {
    WatchdogMessage.Kind kind =
        switch (why.kind()) {
          case LOST -> WatchdogMessage.Kind.FAILED_LOST;
          case CLOSED -> WatchdogMessage.Kind.FAILED_CLOSED;
          default -> WatchdogMessage.Kind.FAILED;
        };
    String text =
        why.cause() instanceof CollectiveException cause && cause.getMessage() != null
            ? cause.getMessage()
            : why.message();
    return new WatchdogMessage(kind, 0, toSpace, 0, job.rank, sequence, 0, text);
  }

  private void send(int jobRank, WatchdogMessage message) {
    send(
        jobRank,
        message.kind() == WatchdogMessage.Kind.WAITING ? QUERY_TAG : REPORT_TAG,
        message.encode());
  }

  void send(int jobRank, long tag, byte[] message) {
    Endpoint gate;
    try {
      gate = job.endpoint(jobRank);
    } catch (RuntimeException noGate) {
      return; // This node is closing, which that rank will see for itself.
    }
    unsent.incrementAndGet();
    // A failed send counts too, since an unreachable rank is not waiting.
    gate.newSend(controlSpace, tag, true, message, _ -> unsent.decrementAndGet()).start();
  }

  @Override
  public void end(Failure why) {}

  // No subscriber waits for this receive, so a blocking thread may still drive the engine.
  @Override
  public boolean isInternal() {
    return true;
  }

  @Override
  public boolean runsOnAnyThread() {
    return true;
  }
}
