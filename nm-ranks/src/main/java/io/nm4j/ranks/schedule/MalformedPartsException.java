package io.nm4j.ranks.schedule;

/** A message does not hold the parts that its collective expects. The runner names the sender. */
public final class MalformedPartsException extends RuntimeException {
  private static final long serialVersionUID = 1;

  MalformedPartsException(String fault) {
    super(fault);
  }
}
