package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;

/**
 * Folds whole vectors from peers into a running value. The source is written only if it is the
 * target.
 */
@SuppressWarnings("MemorySegmentReferenceEquality")
abstract class AccumulatingSchedule extends Schedule {
  private static final int NONE = -1;

  final Reduction reduction;
  private final boolean getsResult;
  private MemorySegment value;
  private MemorySegment scratch = EMPTY;
  private MemorySegment incoming = EMPTY;
  private int source = NONE;
  private boolean finished;

  AccumulatingSchedule(int rank, int size, Reduction reduction, boolean getsResult) {
    super(rank, size);
    this.reduction = reduction;
    this.getsResult = getsResult;
    value = reduction.source();
  }

  final void send(Round round, int peer) {
    round.send(peer, value);
  }

  final void receive(Round round, int peer) {
    if (scratch == EMPTY) {
      scratch = round.scratch(2 * value.byteSize(), EMPTY);
      incoming = scratch.asSlice(0, value.byteSize());
    }
    source = peer;
    round.receive(peer, incoming);
  }

  /** Combines the vector received in the last round, if any, with the running value. */
  final void combine(Round round) {
    if (source != NONE) {
      MemorySegment result =
          getsResult ? reduction.target() : scratch.asSlice(value.byteSize(), value.byteSize());
      boolean lower = source < rank;
      reduction
          .reducer()
          .combine(lower ? incoming : value, lower ? value : incoming, result, round.tiles());
      value = result;
      source = NONE;
    }
  }

  /** Takes the vector received in the last round, if any, as the running value. */
  final void adoptIncoming() {
    value = source == NONE ? value : incoming;
    source = NONE;
  }

  /** The last steps, which leave the result in the target. Returns false when none is left. */
  final boolean finish(Round round, int divisor) {
    if (getsResult && value != reduction.target()) {
      round.copy(value, reduction.target());
      value = reduction.target();
      return true;
    }
    if (getsResult && !finished) {
      finished = true;
      reduction.reducer().finish(value, divisor, round.tiles());
    }
    return false;
  }
}
