package io.nm4j.ranks.schedule;

/** What another rank sent does not fit this rank's call. The message is for the user. */
public final class MalformedPartsException extends RuntimeException {
  private static final long serialVersionUID = 1;

  MalformedPartsException(String message) {
    super(message);
  }

  public MalformedPartsException(int rank, String fault) {
    this("rank " + rank + " sent a malformed message: " + fault);
  }

  public MalformedPartsException(int rank, long sent, long due) {
    this("rank %d sent %d bytes where %d were due".formatted(rank, sent, due));
  }
}
