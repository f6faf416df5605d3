package io.nm4j.ranks.schedule;

/**
 * A schedule that folds whole arrays from its peers into a running value. The caller's array is
 * never written.
 */
abstract class Accumulator<A> extends Schedule<A> {
  private static final int NOBODY = -1;

  private final Reduction<A> reduction;
  private A value;
  private A incoming;
  private int awaited = NOBODY;
  private boolean own;

  Accumulator(int rank, int size, Reduction<A> reduction) {
    super(rank, size);
    this.reduction = reduction;
    this.value = reduction.values();
    this.incoming = value;
  }

  final void send(Round round, int peer) {
    round.send(peer, reduction.elements().segment(value));
  }

  final void receive(Round round, int peer) {
    awaited = peer;
    incoming = reduction.elements().allocate(reduction.length());
    round.receive(peer, reduction.elements().segment(incoming));
  }

  /** Combines what the last round brought, if anything, with the running value. */
  final void combine() {
    if (awaited != NOBODY) {
      boolean lower = awaited < rank;
      reduction.combiner().combine(lower ? incoming : value, lower ? value : incoming, incoming);
      adoptIncoming();
    }
  }

  /** Takes what the last round brought, if anything, as the running value. */
  final void adoptIncoming() {
    if (awaited != NOBODY) {
      awaited = NOBODY;
      value = incoming;
      own = true;
    }
  }

  final A value() {
    return own ? value : reduction.elements().copy(value, 0, reduction.length());
  }

  final A nothing() {
    return reduction.elements().allocate(0);
  }
}
