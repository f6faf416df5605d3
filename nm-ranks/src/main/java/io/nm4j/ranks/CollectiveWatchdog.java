package io.nm4j.ranks;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.receive.Arrival;
import io.nm4j.core.receive.Inbox;
import io.nm4j.core.receive.Matcher;
import io.nm4j.core.receive.Receive;
import io.nm4j.core.receive.Selector;
import io.nm4j.core.send.SingleSend;
import io.nm4j.core.time.Timers;
import java.lang.System.Logger.Level;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Ensures that no rank waits for a collective that cannot end. Owned by the engine, except where a
 * method says otherwise.
 *
 * <p>A rank whose call fails reports that to the others, since most of them exchange no message
 * with the rank that caused it. A rank that has waited a while sends its call's signature to the
 * ranks that it waits for. That detects mismatches in which no message is ever sent, such as two
 * ranks that each name the other as the root.
 */
final class CollectiveWatchdog extends Receive {
  private static final long CHECK_INTERVAL_NANOS = 100_000_000;
  private static final long TAG = 0;

  private final Job job;
  private final Matcher matcher;
  private final int controlSpace;
  private final Timers.Timer timer;
  private final Int2ObjectHashMap<Communicator> comms = new Int2ObjectHashMap<>();
  private final BitSet closedSpaces = new BitSet();
  private final AtomicInteger unsent = new AtomicInteger();
  private boolean dropScheduled;

  CollectiveWatchdog(Job job, Matcher matcher, int controlSpace) {
    super(new Selector(matcher, null, controlSpace, TAG, -1), null);
    this.job = job;
    this.matcher = matcher;
    this.controlSpace = controlSpace;
    this.timer = job.loop.timers().timer(this::checkPending);
  }

  void add(Communicator comm) {
    comms.put(comm.space(), comm);
  }

  void close(Communicator comm) {
    comms.remove(comm.space());
    closedSpaces.set(comm.space());
    comm.close();
    scheduleDropObsolete();
  }

  @Override
  protected void registered() {
    matcher.dropWhen(this::isObsolete);
  }

  /** Drops queued messages that no call will receive now, since they hold their gates' credit. */
  void scheduleDropObsolete() {
    if (!dropScheduled) {
      dropScheduled = true;
      job.loop.defer(
          () -> {
            dropScheduled = false;
            matcher.dropObsolete();
          });
    }
  }

  private boolean isObsolete(Inbox inbox, int space, long tag) {
    if (space <= controlSpace) {
      return false;
    }
    Communicator comm = comms.get(space);
    return comm != null ? comm.isObsolete(inbox, tag) : closedSpaces.get(space);
  }

  void closeAll() {
    List.copyOf(comms.values()).forEach(this::close);
  }

  /** Called while a call is pending. */
  void armTimer() {
    if (!timer.isSet()) {
      timer.setIn(CHECK_INTERVAL_NANOS);
    }
  }

  /** Whether every message has been sent or has failed. Any thread. */
  boolean allSent() {
    return unsent.get() == 0;
  }

  void reportFailure(Communicator comm, int member, long sequence, Failure why) {
    send(comm.jobRankOf(member), failureMessage(why, comm.spaceOf(member), sequence), false);
  }

  /** Queries the awaited ranks of each call that has been pending for a long time. */
  void checkPending() {
    for (Communicator comm : List.copyOf(comms.values())) {
      for (ScheduleRunner<?> runner : comm.pending()) {
        armTimer();
        // The interval doubles, because a rank may compute for hours while the others wait.
        if (++runner.checksPending > 1 && Long.bitCount(runner.checksPending) == 1) {
          query(comm, runner);
        }
      }
    }
  }

  private void query(Communicator comm, ScheduleRunner<?> runner) {
    if (runner.sequence >= 0) {
      runner.awaitedRanks().stream().forEach(rank -> query(comm, runner, rank, runner.signature));
    }
    for (long half : SendReceiveTracker.halves(runner)) {
      if (!SendReceiveTracker.isComplete(runner, half)) {
        query(
            comm,
            runner,
            SendReceiveTracker.partner(half),
            SendReceiveTracker.partnerHalf(half, comm.rank));
      }
    }
  }

  private void query(Communicator comm, ScheduleRunner<?> runner, int member, long call) {
    send(
        comm.jobRankOf(member),
        new WatchdogMessage(
            WatchdogMessage.Kind.WAITING,
            member,
            comm.spaceOf(member),
            comm.space(),
            job.rank,
            runner.key,
            call,
            ""),
        false);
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
              ""),
          true);
    } else if (comm != null && query.key() >= 0) {
      int sender = comm.memberOf(query.fromJobRank());
      Failure why = comm.checkSignature(query.key(), query.signature(), sender);
      if (why != null) {
        reportFailure(comm, sender, query.key(), why);
      }
    } else if (comm != null && comm.sendReceives.hasEnded(query.signature())) {
      long half = query.signature();
      Failure why = comm.sendReceives.failureOf(half, comm.rank);
      send(
          query.fromJobRank(),
          failureMessage(why, query.fromSpace(), SendReceiveTracker.partnerHalf(half, comm.rank)),
          true);
    }
  }

  @Override
  protected boolean take(Arrival message) {
    try {
      dispatch(WatchdogMessage.decode(message.bytes()));
    } catch (RuntimeException e) {
      System.getLogger("io.nm4j")
          .log(Level.WARNING, "ignored a malformed control message from another rank", e);
    }
    return true;
  }

  private void dispatch(WatchdogMessage message) {
    Communicator comm = comms.get(message.toSpace());
    if (message.kind() == WatchdogMessage.Kind.WAITING) {
      reply(message);
    } else if (comm != null && message.kind() == WatchdogMessage.Kind.LEFT) {
      comm.onMemberClosed(message.key(), message.rank());
    } else if (comm != null) {
      comm.onRemoteFailure(
          message.key(),
          switch (message.kind()) {
            case FAILED_LOST -> Failure.lost(message.text());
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

  /** A message which says that nothing more will come must be sent {@code afterReplies}. */
  private void send(int jobRank, WatchdogMessage message, boolean afterReplies) {
    SingleSend send;
    try {
      send =
          new SingleSend(job.core(jobRank).outbox(), controlSpace, TAG, true, message.encode()) {
            @Override
            protected void finished(@Nullable Failure failure) {
              unsent.decrementAndGet(); // On failure too: an unreachable rank is not waiting.
            }
          };
    } catch (RuntimeException noGate) {
      return; // This node is closing, which that rank will see for itself.
    }
    unsent.incrementAndGet();
    if (afterReplies) {
      send.startBehindReplies(); // It must not overtake the acknowledgement of a payload.
    } else {
      send.start();
    }
  }

  @Override
  protected void end(Failure why) {
    timer.cancel();
  }

  // No subscriber waits for this receive, so a blocking thread may still drive the engine.
  @Override
  protected boolean isStanding() {
    return true;
  }
}
