package io.nm4j.udconnect.mad;

/** How a transaction ended. */
public enum MadStatus {
  OK(0),
  /** The peer speaks another version of the class. */
  BAD_VERSION(0x0004),
  /** The peer has no such agent. */
  UNSUPPORTED(0x000c),
  /** Another incarnation now has that port and queue pair number. */
  STALE(0x0100),
  /** Nothing came in time. Never sent. */
  TIMED_OUT(-1),
  /** Our context closed. Never sent. */
  CANCELLED(-2);

  final int code;

  MadStatus(int code) {
    this.code = code;
  }

  static MadStatus of(int code) {
    for (MadStatus status : values()) {
      if (status.code == code) {
        return status;
      }
    }
    return UNSUPPORTED;
  }
}
