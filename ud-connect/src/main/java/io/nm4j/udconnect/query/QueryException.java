package io.nm4j.udconnect.query;

import io.nm4j.udconnect.mad.MadStatus;
import java.io.IOException;

/** A query to a port got no answer, or was refused. */
public final class QueryException extends IOException {
  private static final long serialVersionUID = 1;

  private final MadStatus status;

  QueryException(String message, MadStatus status) {
    super(message);
    this.status = status;
  }

  public boolean isTimeout() {
    return status == MadStatus.TIMED_OUT;
  }

  /** Whether another node now has the place of the one that was asked. */
  public boolean isStale() {
    return status == MadStatus.STALE;
  }
}
