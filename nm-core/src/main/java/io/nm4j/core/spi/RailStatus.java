package io.nm4j.core.spi;

/**
 * One rail of a gate, at one moment. Immutable.
 *
 * @param bytesPerSecond its measured bandwidth, or 0 if it has not been measured
 */
public record RailStatus(
    String driver,
    String localAddress,
    String remoteAddress,
    State state,
    long bytesSent,
    long bytesReceived,
    long bytesPerSecond) {
  /** What a rail is used for. The order is the code on the wire. */
  public enum State {
    ACTIVE,
    STANDBY,
    DOWN
  }
}
