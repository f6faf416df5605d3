package io.nm4j.udconnect.connect;

/** Why a peer rejected a connection request, or ended a connection. */
public enum Rejection {
  PEER_LIMIT(1, "it has as many connections as its ib.peers setting and its device allow"),
  NO_RESOURCES(2, "its device could not make a queue pair; check its locked-memory limit"),
  NO_PATH(3, "its device has no path back to this port"),
  UNKNOWN_CONNECTION(4, "it gave the connection up before the handshake ended"),
  TIMED_OUT(5, "its packets on this connection were not acknowledged in time"),
  OTHER(255, "it gave a reason that this version does not know");

  final int code;
  final String explanation;

  Rejection(int code, String explanation) {
    this.code = code;
    this.explanation = explanation;
  }

  static Rejection of(int code) {
    for (Rejection rejection : values()) {
      if (rejection.code == code) {
        return rejection;
      }
    }
    return OTHER;
  }
}
