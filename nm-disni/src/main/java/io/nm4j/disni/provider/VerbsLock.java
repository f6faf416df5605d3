package io.nm4j.disni.provider;

import java.io.IOException;

/** Runs verbs under a lock, and converts their failures to the exception that DiSNI declares. */
final class VerbsLock {
  interface Call<T> {
    T call() throws IOException;
  }

  private VerbsLock() {}

  static <T> T get(Object lock, Call<T> call) throws IOException {
    synchronized (lock) {
      try {
        return call.call();
      } catch (RuntimeException e) {
        throw toIoException(e);
      }
    }
  }

  static void run(Object lock, Runnable action) throws IOException {
    synchronized (lock) {
      try {
        action.run();
      } catch (RuntimeException e) {
        throw toIoException(e);
      }
    }
  }

  static IOException toIoException(RuntimeException error) {
    return new IOException(error.getMessage(), error);
  }
}
