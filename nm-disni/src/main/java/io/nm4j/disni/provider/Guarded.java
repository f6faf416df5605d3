package io.nm4j.disni.provider;

import java.io.IOException;

/** Runs verbs under a lock, and turns their refusals into the exception that DiSNI declares. */
final class Guarded {
  interface Call<T> {
    T call() throws IOException;
  }

  private Guarded() {}

  static <T> T get(Object lock, Call<T> call) throws IOException {
    synchronized (lock) {
      try {
        return call.call();
      } catch (RuntimeException e) {
        throw checked(e);
      }
    }
  }

  static void run(Object lock, Runnable action) throws IOException {
    synchronized (lock) {
      try {
        action.run();
      } catch (RuntimeException e) {
        throw checked(e);
      }
    }
  }

  static IOException checked(RuntimeException refusal) {
    return new IOException(refusal.getMessage(), refusal);
  }
}
