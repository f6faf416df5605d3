package io.nm4j.core.rail;

import io.nm4j.core.budget.NodeBudget;

/** The heap that a gate's kept packets take, as part of the node's budget. Owned by the engine. */
class HeapAccount extends NodeBudget.Account {
  private final NodeBudget budget;

  HeapAccount(NodeBudget budget) {
    this.budget = budget;
  }

  final void charge(long bytes) {
    budget.update(this, 0, bytes);
  }

  /** Whether the node can spare so many more bytes for this gate. */
  final boolean canSpare(long bytes) {
    return budget.canSpare(bytes);
  }
}
