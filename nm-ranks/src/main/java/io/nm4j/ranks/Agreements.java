package io.nm4j.ranks;

import io.nm4j.core.spi.Failure;
import io.nm4j.ranks.AgreementMessage.Kind;
import io.nm4j.ranks.AgreementMessage.Revocation;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.stream.IntStream;
import org.agrona.collections.Long2ObjectHashMap;

/**
 * One world's agreements, which have an order of their own, and its latest decisions. Owned by the
 * engine.
 */
final class Agreements {
  /**
   * A rank that lags asks for a decision. None lags by more than the calls that it has in flight.
   */
  private static final int HISTORY = 256;

  /** This rank's call. It is told once. */
  interface Caller {
    /** Not negative. */
    int value();

    /** What it gives up on in this world if a rank is lost. */
    Revocation revokes();

    void decided(int[] values);

    void failed(Failure why);
  }

  private final Communicator comm;
  private final Long2ObjectHashMap<Agreement> open = new Long2ObjectHashMap<>();
  private final SequencedMap<Long, int[]> decisions = new LinkedHashMap<>();
  private final StartedCalls started = new StartedCalls();

  Agreements(Communicator comm) {
    this.comm = comm;
  }

  void enter(long number, Caller caller) {
    if (comm.isClosed()) {
      caller.failed(Failure.closed("the world is closed"));
      return;
    }
    comm.loop.operationOpened();
    comm.job.watchdog.armTimer();
    started.start(number);
    revokeIfLost(caller);
    open.computeIfAbsent(number, _ -> new Agreement(comm, this, number)).enter(caller);
  }

  void received(AgreementMessage message) {
    comm.revoke(message.revokes());
    long number = message.number();
    int[] decision = decisions.get(number);
    if (decision != null && message.kind() != Kind.DECIDE && message.kind() != Kind.ACCEPT) {
      send(message.from(), Kind.DECIDE, number, decision);
    } else if (open.containsKey(number) || (!started.hasStarted(number) && open.size() < HISTORY)) {
      open.computeIfAbsent(number, _ -> new Agreement(comm, this, number)).received(message);
    }
  }

  /** A rank has gone. */
  void review() {
    for (Agreement agreement : entered()) {
      if (open.containsKey(agreement.number)) {
        revokeIfLost(Objects.requireNonNull(agreement.caller()));
        agreement.advance();
      }
    }
  }

  /** The agreements that this rank waits in. */
  List<Agreement> entered() {
    return open.values().stream().filter(it -> it.caller() != null).toList();
  }

  void decided(Agreement agreement, int[] values) {
    decisions.put(agreement.number, values);
    if (decisions.size() > HISTORY) {
      decisions.pollFirstEntry();
    }
    IntStream.range(0, comm.size)
        .filter(it -> values[it] == Agreement.ABSENT)
        .forEach(comm.members::reported);
    end(agreement).decided(values);
  }

  void send(int member, Kind kind, long number, int[] values) {
    var message =
        new AgreementMessage(
            kind,
            comm.revocation(),
            comm.spaceOf(member),
            comm.space(),
            comm.job.rank,
            comm.rank,
            member,
            number,
            values);
    comm.job.watchdog.send(
        comm.jobRankOf(member), CollectiveWatchdog.AGREEMENT_TAG, message.encode());
  }

  void close(Failure why) {
    entered().forEach(agreement -> end(agreement).failed(why));
    open.clear();
  }

  /** Ranks that wait for this one in another call would otherwise never come to the agreement. */
  private void revokeIfLost(Caller caller) {
    if (comm.hasSeenLoss()) {
      comm.revoke(caller.revokes());
    }
  }

  private Caller end(Agreement agreement) {
    open.remove(agreement.number);
    comm.loop.operationClosed();
    return Objects.requireNonNull(agreement.caller());
  }
}
