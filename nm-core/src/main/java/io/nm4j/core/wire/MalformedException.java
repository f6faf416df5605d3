package io.nm4j.core.wire;

/** A peer sent something that the protocol forbids. The message names what it sent. */
public final class MalformedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public MalformedException(String what) {
    super(what);
  }
}
