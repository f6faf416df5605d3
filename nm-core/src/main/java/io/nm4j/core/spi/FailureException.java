package io.nm4j.core.spi;

/** Carries a {@link Failure} out of a call that has no subscriber to signal. */
public final class FailureException extends Exception {
  private static final long serialVersionUID = 1;

  private final transient Failure failure;

  public FailureException(Failure failure) {
    super(failure.message());
    this.failure = failure;
  }

  public Failure failure() {
    return failure;
  }
}
