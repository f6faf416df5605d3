package io.nm4j.ranks.schedule;

/** Folds whole arrays from peers into a running value. The caller's array is never written. */
abstract class AccumulatingSchedule<A> extends Schedule<A> {
  private static final int NONE = -1;

  private final Reduction<A> reduction;
  private A value;
  private A incoming;
  private int source = NONE;
  private boolean ownsValue;

  AccumulatingSchedule(int rank, int size, Reduction<A> reduction) {
    super(rank, size);
    this.reduction = reduction;
    this.value = reduction.values();
    this.incoming = value;
  }

  final void send(Round round, int peer) {
    round.send(peer, reduction.elements().segment(value));
  }

  final void receive(Round round, int peer) {
    source = peer;
    incoming = reduction.elements().allocate(reduction.length());
    round.receive(peer, reduction.elements().segment(incoming));
  }

  /** Combines the array received in the last round, if any, with the running value. */
  final void combine() {
    if (source != NONE) {
      boolean lower = source < rank;
      reduction.combiner().combine(lower ? incoming : value, lower ? value : incoming, incoming);
      adoptIncoming();
    }
  }

  /** Takes the array received in the last round, if any, as the running value. */
  final void adoptIncoming() {
    if (source != NONE) {
      source = NONE;
      value = incoming;
      ownsValue = true;
    }
  }

  final A value() {
    return ownsValue ? value : reduction.elements().copy(value, 0, reduction.length());
  }

  final A emptyArray() {
    return reduction.elements().allocate(0);
  }
}
