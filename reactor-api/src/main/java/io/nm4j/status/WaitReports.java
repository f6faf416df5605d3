package io.nm4j.status;

import io.nm4j.core.spi.PendingWait;
import io.nm4j.core.spi.TagSpaces;
import io.nm4j.service.ConnectionMultiplexer;
import io.nm4j.status.Status.Reason;
import io.nm4j.status.Status.Receive;
import io.nm4j.status.Status.Some;
import io.nm4j.status.Status.Space;
import io.nm4j.status.Status.Stall;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Converts the engine's pending waits to the stalls and receives of a {@link Status}. */
final class WaitReports {
  private static final Comparator<Receive> BY_TAG =
      Comparator.comparing(Receive::space)
          .thenComparingLong(Receive::tag)
          .thenComparingLong(Receive::mask);

  private WaitReports() {}

  static boolean isReceive(PendingWait wait) {
    return wait.kind() == PendingWait.Kind.MESSAGE || wait.kind() == PendingWait.Kind.DEMAND;
  }

  /** The receives tell whether unread messages lack a matching receive, or only its demand. */
  static Stall stall(PendingWait wait, List<PendingWait> receives) {
    Reason reason =
        switch (wait.kind()) {
          case CREDIT -> Reason.CREDIT;
          case RENDEZVOUS -> Reason.RENDEZVOUS;
          case LINK -> Reason.LINK;
          case PUBLISHER -> Reason.PUBLISHER;
          case UNWANTED, MESSAGE, DEMAND ->
              receives.stream().anyMatch(receive -> matches(receive, wait))
                  ? Reason.NO_DEMAND
                  : Reason.NO_RECEIVE;
        };
    return new Stall(reason, space(wait), tag(wait), wait.count(), wait.bytes());
  }

  /** The users' receives, with equal ones counted together. nm4j's own are left out. */
  static Some<Receive> receives(List<PendingWait> waits) {
    Map<PendingWait, Long> counts =
        waits.stream()
            .filter(wait -> space(wait) == Space.USER || space(wait) == Space.CONNECTION)
            .collect(Collectors.groupingBy(wait -> wait, Collectors.counting()));
    return Some.of(
        counts.entrySet().stream()
            .map(like -> receive(like.getKey(), like.getValue()))
            .sorted(BY_TAG)
            .toList());
  }

  private static Receive receive(PendingWait wait, long count) {
    return new Receive(
        space(wait), tag(wait), wait.mask(), wait.kind() == PendingWait.Kind.MESSAGE, count);
  }

  private static boolean matches(PendingWait receive, PendingWait stream) {
    return receive.space() == stream.space()
        && ((receive.tag() ^ stream.tag()) & receive.mask()) == 0;
  }

  /** A connection is shown by its number, which is half of either of its two tags. */
  private static long tag(PendingWait wait) {
    return space(wait) == Space.CONNECTION ? wait.tag() / 2 : wait.tag();
  }

  private static Space space(PendingWait wait) {
    if (wait.space() == ConnectionMultiplexer.DATA_SPACE) {
      return Space.CONNECTION;
    }
    if (wait.space() >= TagSpaces.FIRST_SERVICE) {
      return Space.INTERNAL;
    }
    return wait.space() == 0 ? Space.USER : Space.WORLD;
  }
}
