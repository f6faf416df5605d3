package io.nm4j.flow;

import io.nm4j.core.log.Log;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

/**
 * Gives signals so that a subscriber which throws cannot harm the engine, and passes what it throws
 * to Reactor's hooks. For any thread, and no method throws.
 */
public final class Signals {
  private static final Log HOOK_THREW = Log.error();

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
      // A fatal error that is thrown back has been escalated already.
      if (thrown != error || !Exceptions.isFatal(thrown)) {
        report(subscriber, thrown);
      }
    }
  }

  /** Gives a last value and completes. */
  public static <T> void succeed(CoreSubscriber<? super T> subscriber, T value) {
    Throwable error = null;
    try {
      subscriber.onNext(value);
    } catch (Throwable thrown) {
      error = caught(subscriber, thrown);
    }
    terminate(subscriber, error);
  }

  /**
   * Returns the error to signal for what user code threw, after the {@code onOperatorError} hook.
   *
   * <p>Reactor lets a fatal error unwind to its thread's uncaught-exception handler. Unwinding
   * would end the engine, so the handler is called here. The error is signalled as well, since
   * whoever waits for the subscriber would otherwise wait for ever.
   */
  public static Throwable caught(CoreSubscriber<?> subscriber, Throwable thrown) {
    try {
      return escalateIfFatal(thrown)
          ? thrown
          : Operators.onOperatorError(thrown, subscriber.currentContext());
    } catch (Throwable fromHook) {
      HOOK_THREW.logThrown(fromHook, "an error hook threw while it handled {}", thrown);
      return thrown;
    }
  }

  /** Passes on what a callback threw, when its subscriber can be signalled no more. */
  public static void report(CoreSubscriber<?> subscriber, Throwable thrown) {
    try {
      if (!escalateIfFatal(thrown)) {
        Operators.onErrorDropped(thrown, subscriber.currentContext());
      }
    } catch (Throwable fromHook) {
      HOOK_THREW.logThrown(thrown, "a subscriber threw, and then an error hook threw {}", fromHook);
    }
  }

  /** Passes a value that will not be emitted or sent to the subscriber's discard hook. */
  public static void discard(CoreSubscriber<?> subscriber, Object value) {
    try {
      Operators.onDiscard(value, subscriber.currentContext());
    } catch (Throwable thrown) {
      report(subscriber, thrown);
    }
  }

  /** Guards each subscriber of a shared sink, where one that threw would leave the rest waiting. */
  public static Mono<Void> isolate(Mono<Void> shared) {
    return new IsolatedMono(shared);
  }

  private static boolean escalateIfFatal(Throwable thrown) {
    boolean fatal = Exceptions.isFatal(thrown);
    if (fatal) {
      Thread thread = Thread.currentThread();
      thread.getUncaughtExceptionHandler().uncaughtException(thread, thrown);
    }
    return fatal;
  }
}
