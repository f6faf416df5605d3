package io.nm4j.flow;

import io.nm4j.core.log.Log;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/** Gives terminal signals so that a subscriber which throws cannot harm the engine. */
public final class Signals {
  private static final Log SUBSCRIBER_THREW = Log.error();

  private Signals() {}

  /** Loads this class, which may not be possible when it is first needed. */
  public static void prepare() {}

  /** Completes the subscriber if {@code error} is null, and otherwise fails it. */
  public static void terminate(CoreSubscriber<?> subscriber, @Nullable Throwable error) {
    try {
      if (error == null) {
        subscriber.onComplete();
      } else {
        subscriber.onError(error);
      }
    } catch (Throwable thrown) {
      report(thrown);
    }
  }

  /** Gives a last value and completes. */
  public static <T> void succeed(CoreSubscriber<? super T> subscriber, T value) {
    Throwable error = null;
    try {
      subscriber.onNext(value);
    } catch (Throwable thrown) {
      error = thrown;
    }
    terminate(subscriber, error);
  }

  /** Logs what a callback threw, when there is nobody left to signal. */
  public static void report(Throwable thrown) {
    SUBSCRIBER_THREW.logThrown(thrown, "a subscriber threw");
  }
}
