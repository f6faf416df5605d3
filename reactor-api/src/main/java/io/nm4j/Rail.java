package io.nm4j;

import io.nm4j.core.spi.RailStatus;

/** One path of a gate, at one moment: see {@link Gate#rails}. Immutable. */
public final class Rail {
  /** What a rail is used for. Later releases may add states, so give a {@code switch} a default. */
  public enum State {
    /** It carries the gate's traffic, or its share of a stream. */
    ACTIVE,
    /** It is kept for failover, since it is much slower than the best or beyond {@code rails}. */
    STANDBY,
    /** It has failed, or has stopped answering, as it also does while the peer is paused. */
    DOWN
  }

  private final RailStatus status;

  Rail(RailStatus status) {
    this.status = status;
  }

  /** The driver, such as {@code ibverbs}. */
  public String driver() {
    return status.driver();
  }

  /** The address of the port or interface here. Empty if the driver has none to name. */
  public String localAddress() {
    return status.localAddress();
  }

  /** The address of the port or interface at the peer. */
  public String remoteAddress() {
    return status.remoteAddress();
  }

  /** What it is used for. */
  public State state() {
    return switch (status.state()) {
      case ACTIVE -> State.ACTIVE;
      case STANDBY -> State.STANDBY;
      case DOWN -> State.DOWN;
    };
  }

  /** The bytes that this node has sent or written over it. */
  public long bytesSent() {
    return status.bytesSent();
  }

  /** The bytes that this node has received or read over it. */
  public long bytesReceived() {
    return status.bytesReceived();
  }

  /** Its bandwidth in bytes a second, as measured while it shared a stream. 0 before that. */
  public long bandwidth() {
    return status.bytesPerSecond();
  }

  @Override
  public String toString() {
    return "%s %s to %s, %s, %d B sent, %d B received"
        .formatted(
            driver(), localAddress(), remoteAddress(), state(), bytesSent(), bytesReceived());
  }
}
