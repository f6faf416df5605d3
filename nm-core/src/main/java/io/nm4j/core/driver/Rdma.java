package io.nm4j.core.driver;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * One-sided operations on a peer's memory. A request with a bad key or range breaks the link, so
 * the engine makes none. Owned by the engine.
 */
public interface Rdma {
  enum Operation {
    READ,
    WRITE,
    ADD,
    SWAP
  }

  /** What a device's atomic operations are atomic against. */
  enum Atomics {
    NONE,
    DOMAIN,
    PROCESSOR
  }

  /** What peers may do to registered memory. The local device may always read and write it. */
  enum Rights {
    NONE,
    READ,
    ALL
  }

  /** The links that can use the same registrations. */
  interface Domain {
    Registration register(MemorySegment memory, Rights rights) throws UnusableException;

    Atomics atomics();
  }

  /** Pinned memory. It is closed before its driver is. */
  interface Registration extends AutoCloseable {
    int localKey();

    int remoteKey();

    @Override
    void close();
  }

  /**
   * One request.
   *
   * @param local the registration of {@code localAddress}, or null if that is in the link's claim
   * @param operand the value to add, or to compare with
   */
  record Request(
      Operation operation,
      @Nullable Registration local,
      long localAddress,
      int length,
      long remoteAddress,
      int remoteKey,
      long operand,
      long swap) {}

  /** Called when a request ends. It must not call the link. */
  interface Completion {
    /** The device is done with the local memory. A claim can be read until this returns. */
    void done(boolean succeeded);
  }

  /** The most bytes that one request may move. */
  int REQUEST_BYTES = 256 * 1024;

  Domain domain();

  /** How many bytes of requests must be in flight to keep the link busy. */
  int window();

  /**
   * Ends the link's claim, as {@link Link#send} would, by making a request. The completion comes
   * later, even if the link is closed first, unless the whole driver is.
   */
  void post(Request request, Completion completion);
}
