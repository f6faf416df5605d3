package io.nm4j.verbs;

/**
 * A port at one moment.
 *
 * @param lid 0 on Ethernet
 * @param mtu the active MTU in bytes: 256, 512, 1024, 2048 or 4096
 * @param maxMessageBytes the longest message, read or write
 * @param bitsPerSecond the nominal rate of the link, or 0 if the device does not say
 * @param needsGrh whether even InfiniBand paths must be global, as on a virtual function
 */
public record Port(
    State state,
    LinkLayer linkLayer,
    int lid,
    int mtu,
    long maxMessageBytes,
    long bitsPerSecond,
    boolean needsGrh) {

  /** In the order of {@code ibv_port_state}. Only an active port carries traffic. */
  public enum State {
    NOP,
    DOWN,
    INIT,
    ARMED,
    ACTIVE,
    ACTIVE_DEFER
  }

  /** InfiniBand routes by LID. Ethernet (RoCE) routes by GID, so its paths must be global. */
  public enum LinkLayer {
    INFINIBAND,
    ETHERNET
  }
}
