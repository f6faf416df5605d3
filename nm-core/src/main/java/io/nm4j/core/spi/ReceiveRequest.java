package io.nm4j.core.spi;

/** A receive. It takes one message for each unit of demand. */
public interface ReceiveRequest extends Request {
  /** Adds a positive amount of demand. */
  void addDemand(long count);

  /** Ends the receive with a failure, in turn with its other signals. */
  void fail(Failure why);

  /** Whether it has been neither withdrawn nor settled. */
  boolean isOpen();

  /** Ends it, and returns whether that came before {@link #withdraw}. In the loop. */
  boolean settle();
}
