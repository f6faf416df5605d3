package io.nm4j.ranks;

import io.nm4j.core.failure.Failure;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The halves of one world's sendReceives, each of which meets one half on one other rank. It knows
 * exactly which are over, and why for the latest that failed. Owned by the engine.
 *
 * <p>A half is named by a negative word, which sets it apart from the number of a collective:
 *
 * <pre>
 *  63                     23 22       1    0
 * +-------------------------+----------+-------+
 * | the exchange's number   | partner  | sends |
 * +-------------------------+----------+-------+
 * </pre>
 */
final class Halves {
  private static final int LANE_BITS = 23;
  private static final long LANE = (1 << LANE_BITS) - 1;
  private static final int REMEMBERED_FAILURES = 1024;

  private final Long2ObjectHashMap<Exchange<?>> pending = new Long2ObjectHashMap<>();
  private final Long2ObjectHashMap<Turns> lanes = new Long2ObjectHashMap<>();
  private final SequencedMap<Long, Failure> failures = new LinkedHashMap<>();

  static long of(long number, int partner, boolean sends) {
    return number << LANE_BITS | (long) partner << 1 | (sends ? 1 : 0);
  }

  static int partner(long half) {
    return (int) (half & LANE) >> 1;
  }

  static boolean sends(long half) {
    return (half & 1) != 0;
  }

  /** What its partner calls the half that meets this one of the given rank. */
  static long opposite(long half, int rank) {
    return of(half >> LANE_BITS, rank, !sends(half));
  }

  /** Returns why it cannot succeed, if its partner has said so already. */
  @Nullable Failure enter(long half, Exchange<?> exchange) {
    lanes.computeIfAbsent(half & LANE, _ -> new Turns()).start(turn(half));
    pending.put(half, exchange);
    return failures.isEmpty() ? null : failures.get(half);
  }

  void leave(long half) {
    pending.remove(half);
  }

  boolean isOver(long half) {
    Turns lane = lanes.get(half & LANE);
    return lane != null && lane.hasStarted(turn(half)) && !pending.containsKey(half);
  }

  /** Its partner will do no more for it. This rank may not have reached it yet. */
  void deserted(long half, Failure why) {
    Exchange<?> exchange = pending.get(half);
    if (exchange != null) {
      exchange.desertedIn(half, why);
    } else if (!isOver(half)) {
      remember(half, why);
    }
  }

  void remember(long half, Failure why) {
    failures.putIfAbsent(half, why);
    if (failures.size() > REMEMBERED_FAILURES) {
      failures.pollFirstEntry();
    }
  }

  /** What to tell a partner that still waits for a half that is over. */
  Failure epitaph(long half, int rank) {
    Failure why = failures.get(half);
    return why != null
        ? why
        : Failure.caller(
            new CollectiveException(
                "rank %d cancelled sendReceive(), or failed in it".formatted(rank)));
  }

  private static long turn(long half) {
    return ~(half >> LANE_BITS);
  }
}
