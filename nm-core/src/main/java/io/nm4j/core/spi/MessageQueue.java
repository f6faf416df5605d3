package io.nm4j.core.spi;

/**
 * The messages of one tag of one gate, whose receives end when this says so and not when the gate
 * does. These methods are for the loop, and not for a callback.
 */
public interface MessageQueue extends Selector {
  /** No more will arrive. Receives get what is queued, and then end. The first reason stands. */
  void end(Failure why);

  /** Drops what is queued, and what arrives from now on. */
  void discard();

  /** After {@link #end}: the gate forgets the tag and returns its credit. Receives still work. */
  void detach();
}
