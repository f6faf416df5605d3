package io.nm4j;

/** Whether a node could do its work when {@link Node#health} was called. Immutable. */
public final class NodeHealth {
  /** The state of a node's engine. Later releases may add states. */
  public enum State {
    /** It is working, or waiting for work. This says nothing of its peers. */
    RUNNING,
    /** A callback has held it for {@code watchdog.threshold} or longer. It may yet recover. */
    BLOCKED,
    /** The node has been closed, or is closing. */
    CLOSED,
    /** It has stopped for good, though nobody closed the node. */
    FAILED
  }

  private final State state;
  private final String reason;

  NodeHealth(State state, String reason) {
    this.state = state;
    this.reason = reason;
  }

  /** Whether the state is {@link State#RUNNING}. */
  public boolean isHealthy() {
    return state == State.RUNNING;
  }

  /** The state of the engine. */
  public State state() {
    return state;
  }

  /** What is wrong, for a person to read; empty if the node is healthy. */
  public String reason() {
    return reason;
  }

  @Override
  public String toString() {
    return reason.isEmpty() ? state.name() : state + ": " + reason;
  }
}
