package io.nm4j.softhca.wire;

/** The first byte of an AETH: three bits of kind, and five that depend on it. */
public final class Syndrome {
  /** An acknowledgement whose credit count says that credits are not in use. */
  public static final int ACK = 0x1f;

  public static final int SEQUENCE_ERROR = 0x60;
  public static final int INVALID_REQUEST = 0x61;
  public static final int ACCESS_ERROR = 0x62;
  public static final int OPERATION_ERROR = 0x63;

  private static final int RNR = 0x20;
  private static final int VALUE = 0x1f;
  private static final long RNR_UNIT_NANOS = 10_000;

  private Syndrome() {}

  /** "Receiver not ready", with the responder's {@code min_rnr_timer}. */
  public static int notReady(int timer) {
    return RNR | timer;
  }

  public static boolean isAck(int syndrome) {
    return (syndrome & ~VALUE) == 0;
  }

  public static boolean isNotReady(int syndrome) {
    return (syndrome & ~VALUE) == RNR;
  }

  /** The pause asked for: 1, 2, 3, 4, 6, 8, 12, 16 ... units, with code 0 following code 31. */
  public static long notReadyNanos(int syndrome) {
    int code = (syndrome & VALUE) == 0 ? 32 : syndrome & VALUE;
    return RNR_UNIT_NANOS * (code == 1 ? 1 : (2L + code % 2) << (code / 2 - 1));
  }
}
