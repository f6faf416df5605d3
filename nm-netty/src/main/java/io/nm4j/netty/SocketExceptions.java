package io.nm4j.netty;

import io.nm4j.ConnectionAbortedException;
import io.nm4j.ConnectionRefusedException;
import io.nm4j.GateClosedException;
import io.nm4j.PeerLostException;
import java.net.ConnectException;
import java.net.SocketException;

/**
 * Turns nm4j's exceptions into those that a program expects of a socket. The original is the cause.
 */
final class SocketExceptions {
  private SocketExceptions() {}

  static Throwable ofConnect(Throwable cause) {
    return isEndOfConnection(cause) || cause instanceof ConnectionRefusedException
        ? new ConnectException(cause.getMessage()).initCause(cause)
        : cause;
  }

  /** Programs recognise these by their first words, which are the kernel's. */
  static Throwable ofTransfer(Throwable cause) {
    String kind = cause instanceof GateClosedException ? "Broken pipe" : "Connection reset by peer";
    return isEndOfConnection(cause)
        ? new SocketException(kind + ": " + cause.getMessage(), cause)
        : cause;
  }

  static boolean isEndOfConnection(Throwable cause) {
    return cause instanceof GateClosedException
        || cause instanceof ConnectionAbortedException
        || cause instanceof PeerLostException;
  }
}
