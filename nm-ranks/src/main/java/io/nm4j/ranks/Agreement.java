package io.nm4j.ranks;

import io.nm4j.ranks.AgreementMessage.Kind;
import io.nm4j.ranks.launcher.RankNames;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Uniform consensus on one value from each living rank, however many die meanwhile. Owned by the
 * engine.
 *
 * <p>The coordinator is the lowest rank that has not gone. It collects a contribution from each
 * rank, proposes the list, and decides once every rank that has not gone has accepted that. So if
 * any rank has decided, every survivor holds that very list, and a later coordinator proposes it
 * again. A rank accepts only from its own coordinator, and any message may be repeated.
 */
final class Agreement {
  /** In place of the value of a rank that has gone. */
  static final int ABSENT = -1;

  final long number;

  /** How many of the watchdog's checks have found it pending. */
  long age;

  private final Communicator comm;
  private final Agreements all;
  private final int[] contributions;
  private final BitSet reportedLost = new BitSet();
  private final BitSet accepted = new BitSet();
  private int @Nullable [] proposal;
  private Agreements.@Nullable Caller caller;
  private int coordinator = -1;
  private boolean proposed;

  Agreement(Communicator comm, Agreements all, long number) {
    this.comm = comm;
    this.all = all;
    this.number = number;
    contributions = new int[comm.size];
    Arrays.fill(contributions, ABSENT);
  }

  /** Null until this rank has made the call. */
  Agreements.@Nullable Caller caller() {
    return caller;
  }

  void enter(Agreements.Caller entering) {
    caller = entering;
    contributions[comm.rank] = entering.value();
    advance();
  }

  void received(AgreementMessage message) {
    int from = message.from();
    switch (message.kind()) {
      case CONTRIBUTE -> {
        contributions[from] = message.values()[0];
        Arrays.stream(message.values())
            .skip(1)
            .filter(member -> member >= 0 && member < comm.size)
            .forEach(reportedLost::set);
        if (proposed && proposal != null) {
          send(from, Kind.PROPOSE, proposal);
        }
      }
      case PROPOSE -> {
        if (from == coordinator
            && !comm.members.isGone(from)
            && message.values().length == comm.size) {
          proposal = message.values();
          send(from, Kind.ACCEPT);
        }
      }
      case ACCEPT -> accepted.set(from);
      case DECIDE -> {
        if (caller != null && message.values().length == comm.size) {
          all.decided(this, message.values());
          return;
        }
      }
      // The coordinator may know of deaths that this rank has not looked for.
      case QUERY -> IntStream.range(0, from).forEach(comm.members::watch);
    }
    advance();
  }

  /** Takes whatever step has become possible. */
  void advance() {
    if (caller == null) {
      return;
    }
    if (coordinator != comm.members.first()) {
      coordinator = comm.members.first();
      repeat();
    }
    if (coordinator != comm.rank || !awaited().isEmpty()) {
      return;
    }
    if (proposal == null) {
      proposal =
          IntStream.range(0, comm.size)
              .map(
                  it ->
                      comm.members.isGone(it) || reportedLost.get(it) ? ABSENT : contributions[it])
              .toArray();
      repeat();
      advance();
    } else {
      int[] decision = proposal;
      others().forEach(member -> send(member, Kind.DECIDE, decision));
      all.decided(this, decision);
    }
  }

  /** Sends again what the ranks that it waits for must answer. */
  void repeat() {
    awaited().stream().forEach(comm.members::watch);
    if (coordinator != comm.rank) {
      send(
          coordinator,
          Kind.CONTRIBUTE,
          IntStream.concat(IntStream.of(contributions[comm.rank]), comm.members.lost().stream())
              .toArray());
      return;
    }
    int[] values = proposal == null ? new int[0] : proposal;
    proposed = proposal != null;
    awaited().stream()
        .forEach(member -> send(member, proposed ? Kind.PROPOSE : Kind.QUERY, values));
  }

  BitSet awaited() {
    BitSet ranks = new BitSet();
    if (coordinator != comm.rank) {
      ranks.set(coordinator);
    } else {
      others()
          .filter(it -> proposal == null ? contributions[it] == ABSENT : !accepted.get(it))
          .forEach(ranks::set);
    }
    return ranks;
  }

  private IntStream others() {
    return IntStream.range(0, comm.size).filter(it -> it != comm.rank && !comm.members.isGone(it));
  }

  private void send(int member, Kind kind, int... values) {
    all.send(member, kind, number, values);
  }

  @Override
  public String toString() {
    return caller + ", for " + RankNames.of(awaited());
  }
}
