package io.nm4j.verbs.libibverbs;

import io.nm4j.ffi.Errno;
import io.nm4j.verbs.VerbsException;
import java.util.Locale;
import java.util.function.Supplier;

/** A function of an rdma-core library, whose symbol is its name in lower case. For any thread. */
interface LibraryFunction {
  String name();

  Library library();

  default String symbol() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** See {@link Library#call}. */
  default long call(long... arguments) {
    return library().call(symbol(), arguments);
  }

  /** Calls a function that reads an event without blocking. Returns false if there is none. */
  default boolean getEvent(Supplier<String> source, long... arguments) {
    boolean got = (int) call(arguments) == 0;
    int errno = got ? 0 : Errno.last();
    if (!got && errno != Errno.EAGAIN) {
      throw failure("read " + source.get(), errno);
    }
    return got;
  }

  default VerbsException failure(String what, int errno) {
    return new VerbsException(
        errno, "cannot %s: %s failed: %s".formatted(what, symbol(), describe(errno)));
  }

  default String describe(int errno) {
    return Errno.describe(errno);
  }
}
