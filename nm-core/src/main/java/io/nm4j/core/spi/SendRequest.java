package io.nm4j.core.spi;

/** A send. If it is withdrawn, each of its messages arrives whole or not at all. */
public interface SendRequest extends Request {
  /** Whether it has left its queue, though its completion may be yet to run. In the loop. */
  boolean isOver();
}
