package io.nm4j.ranks.schedule;

/**
 * Ranks report up a wide tree, and are released down it. That takes two messages for each rank, and
 * one turn on a core for each leaf, which is what counts where ranks share cores. Two ranks just
 * tell each other.
 */
public final class Barrier extends Schedule {
  private static final int CHILDREN = DIRECT_RANKS - 1;

  private int step;

  public Barrier(int rank, int size) {
    super(rank, size);
  }

  @Override
  public boolean advance(Round round) {
    int firstChild = (int) Math.min(size, (long) rank * CHILDREN + 1);
    int end = size == 2 ? 0 : Math.min(size, firstChild + CHILDREN);
    switch (step++) {
      case 0 -> {
        for (int child = firstChild; child < end; child++) {
          round.receive(child, EMPTY);
        }
      }
      case 1 -> {
        if (rank > 0 || size == 2) {
          int parent = size == 2 ? 1 - rank : (rank - 1) / CHILDREN;
          round.send(parent, EMPTY);
          round.receive(parent, EMPTY);
        }
      }
      case 2 -> {
        for (int child = firstChild; child < end; child++) {
          round.send(child, EMPTY);
        }
      }
      default -> {
        return false;
      }
    }
    return true;
  }
}
