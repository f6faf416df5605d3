package io.nm4j.core.spi;

/** An operation that has been made but not started. Safe for any thread. */
public interface Request {
  /** Takes its place behind the operations started before it. Nothing is signalled before this. */
  void start();

  /**
   * Cancels. Once this returns the engine leaves the caller's memory alone, though an RDMA device
   * may not.
   *
   * @return false if the last signal is known to be given or on its way
   */
  boolean withdraw();
}
