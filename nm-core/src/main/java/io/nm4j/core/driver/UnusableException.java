package io.nm4j.core.driver;

/** A driver cannot start, or cannot reach a peer. The message tells a user why, and the remedy. */
public final class UnusableException extends Exception {
  private static final long serialVersionUID = 1;

  private boolean noHardware;

  /** For a driver whose kind of hardware this machine lacks, which is no cause for a warning. */
  public static UnusableException noHardware(String reason) {
    UnusableException absent = new UnusableException(reason);
    absent.noHardware = true;
    return absent;
  }

  public boolean isNoHardware() {
    return noHardware;
  }

  public UnusableException(String reason) {
    super(reason);
  }

  public UnusableException(String reason, Throwable cause) {
    super(reason, cause);
  }
}
