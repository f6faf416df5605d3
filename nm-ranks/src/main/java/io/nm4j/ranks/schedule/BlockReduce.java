package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Reduces or scans long arrays. Rank i collects block i from every rank, combines them and sends
 * out the result, so each rank sends less than twice its array for any number of ranks. Unlike a
 * ring, this keeps the ranks in order; unlike recursive halving, it needs no power of two.
 */
final class BlockReduce<A> extends StepSchedule<A> {
  private final Elements<A> elements;
  private final Blocks blocks;

  /** This rank's block of each rank's values. */
  private final List<A> column;

  private A result;

  static <A> Schedule<A> reduce(int rank, int size, int root, Reduction<A> reduction) {
    var schedule = new BlockReduce<>(rank, size, reduction);
    List<A> column = schedule.column;
    schedule.then(
        _ -> {
          new ReductionOrder(size).combine(column, reduction.combiner());
          Collections.fill(column, column.getFirst());
        });
    schedule.thenDistribute(root);
    return schedule;
  }

  static <A> Schedule<A> scan(int rank, int size, Reduction<A> reduction) {
    var schedule = new BlockReduce<>(rank, size, reduction);
    List<A> column = schedule.column;
    schedule.then(
        _ -> {
          for (int i = 1; i < size; i++) {
            reduction.combiner().combine(column.get(i - 1), column.get(i), column.get(i));
          }
        });
    schedule.thenDistribute(Reduction.EVERY_RANK);
    return schedule;
  }

  private BlockReduce(int rank, int size, Reduction<A> reduction) {
    super(rank, size);
    elements = reduction.elements();
    blocks = new Blocks(reduction.length(), size);
    result = elements.allocate(0);
    column = new ArrayList<>(Collections.nCopies(size, result));
    A values = reduction.values();
    then(_ -> column.set(rank, elements.copy(values, blocks.start(rank), blocks.length(rank))));
    thenWithEveryPeer(
        (round, to, from) -> {
          round.send(to, block(values, to));
          column.set(from, elements.allocate(blocks.length(rank)));
          round.receive(from, elements.segment(column.get(from)));
        });
  }

  /** Sends entry i of the column to rank i, if that rank gets a result. */
  private void thenDistribute(int root) {
    boolean everyRank = root == Reduction.EVERY_RANK;
    boolean getsResult = everyRank || root == rank;
    if (getsResult) {
      then(
          _ -> {
            result = elements.allocate(blocks.elements());
            block(result, rank).copyFrom(elements.segment(column.get(rank)));
          });
    }
    thenWithEveryPeer(
        (round, to, from) -> {
          if (everyRank || to == root) {
            round.send(to, elements.segment(column.get(to)));
          }
          if (getsResult) {
            round.receive(from, block(result, from));
          }
        });
  }

  private MemorySegment block(A array, int owner) {
    return blocks.of(elements.segment(array), owner, elements.bytes());
  }

  @Override
  public A result() {
    return result;
  }
}
