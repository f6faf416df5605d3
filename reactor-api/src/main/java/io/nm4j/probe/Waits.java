package io.nm4j.probe;

import io.nm4j.core.counter.Wait;
import io.nm4j.core.wire.Frame;
import io.nm4j.probe.Status.Reason;
import io.nm4j.probe.Status.Receive;
import io.nm4j.probe.Status.Some;
import io.nm4j.probe.Status.Space;
import io.nm4j.probe.Status.Stall;
import io.nm4j.service.Switchboard;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Puts the engine's waits in a user's terms. */
final class Waits {
  private static final Comparator<Receive> BY_TAG =
      Comparator.comparing(Receive::space)
          .thenComparingLong(Receive::tag)
          .thenComparingLong(Receive::mask);

  private Waits() {}

  static boolean isReceive(Wait wait) {
    return wait.kind() == Wait.Kind.MESSAGE || wait.kind() == Wait.Kind.DEMAND;
  }

  /** Takes the receives that could have the tag's messages, to tell why none does. */
  static Stall stall(Wait wait, List<Wait> receives) {
    Reason reason =
        switch (wait.kind()) {
          case CREDIT -> Reason.CREDIT;
          case RENDEZVOUS -> Reason.RENDEZVOUS;
          case LINK -> Reason.LINK;
          case UNWANTED, MESSAGE, DEMAND ->
              receives.stream().anyMatch(receive -> matches(receive, wait))
                  ? Reason.NO_DEMAND
                  : Reason.NO_RECEIVE;
        };
    return new Stall(reason, space(wait), tag(wait), wait.count(), wait.bytes());
  }

  /** The users' receives, like ones counted together. Those of nm4j itself always wait. */
  static Some<Receive> receives(List<Wait> waits) {
    Map<Wait, Long> counts =
        waits.stream()
            .filter(wait -> space(wait) == Space.USER || space(wait) == Space.CONNECTION)
            .collect(Collectors.groupingBy(wait -> wait, Collectors.counting()));
    return Some.of(
        counts.entrySet().stream()
            .map(like -> receive(like.getKey(), like.getValue()))
            .sorted(BY_TAG)
            .toList());
  }

  private static Receive receive(Wait wait, long count) {
    return new Receive(
        space(wait), tag(wait), wait.mask(), wait.kind() == Wait.Kind.MESSAGE, count);
  }

  private static boolean matches(Wait receive, Wait stream) {
    return receive.space() == stream.space()
        && ((receive.tag() ^ stream.tag()) & receive.mask()) == 0;
  }

  /** A connection goes by its number, which is the same at both ends. */
  private static long tag(Wait wait) {
    return space(wait) == Space.CONNECTION ? wait.tag() / 2 : wait.tag();
  }

  private static Space space(Wait wait) {
    if (wait.space() == Switchboard.DATA_SPACE) {
      return Space.CONNECTION;
    }
    if (wait.space() >= Frame.FIRST_SERVICE_SPACE) {
      return Space.INTERNAL;
    }
    return wait.space() == 0 ? Space.USER : Space.WORLD;
  }
}
