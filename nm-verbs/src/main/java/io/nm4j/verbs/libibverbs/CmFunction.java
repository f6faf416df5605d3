package io.nm4j.verbs.libibverbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.nm4j.ffi.Errno;
import io.nm4j.ffi.Native;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The functions of librdmacm, called in the same shape as a {@link Function}. For any thread. */
enum CmFunction {
  RDMA_CREATE_EVENT_CHANNEL,
  RDMA_DESTROY_EVENT_CHANNEL,
  RDMA_GET_CM_EVENT,
  RDMA_ACK_CM_EVENT,
  RDMA_CREATE_ID,
  RDMA_DESTROY_ID,
  RDMA_BIND_ADDR,
  RDMA_LISTEN,
  RDMA_RESOLVE_ADDR,
  RDMA_RESOLVE_ROUTE,
  RDMA_CREATE_QP,
  RDMA_CONNECT,
  RDMA_ACCEPT,
  RDMA_REJECT,
  RDMA_DISCONNECT;

  static final String LIBRARY_NAME = "librdmacm.so.1";
  static final Optional<SymbolLookup> LIBRARY = Native.library(LIBRARY_NAME);

  private static final FunctionDescriptor SHAPE =
      FunctionDescriptor.of(
          JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);

  @SuppressWarnings("ImmutableEnumChecker") // A cache: racing threads bind the same function.
  private volatile @Nullable MethodHandle handle;

  String symbol() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Returns the raw result, of which only the low half counts if it is an {@code int}. */
  long call(long... arguments) {
    MethodHandle bound = handle;
    if (bound == null) {
      bound = Native.downcallErrno(LIBRARY.orElseThrow(), symbol(), SHAPE);
      handle = bound;
    }
    long[] a = Arrays.copyOf(arguments, 6);
    try {
      return (long) bound.invokeExact(a[0], a[1], a[2], a[3], a[4], a[5]);
    } catch (Throwable t) {
      throw Native.unchecked(t);
    }
  }

  /** Calls a function that returns 0 if it could do {@code what}. */
  void check(String what, long... arguments) {
    if ((int) call(arguments) != 0) {
      throw failure(what, Errno.last());
    }
  }

  VerbsException failure(String what, int errno) {
    return new VerbsException(
        errno, "cannot %s: %s failed: %s".formatted(what, symbol(), explain(errno)));
  }

  /** An error in words, with what it means for connection management where that is not plain. */
  static String explain(int errno) {
    return switch (errno) {
      case Errno.ENODEV, CmConstants.EADDRNOTAVAIL, CmConstants.ENETUNREACH ->
          Errno.describe(errno)
              + "; no RDMA device serves this address (\"rdma link\" lists the interfaces with one)";
      default -> Errno.describe(errno);
    };
  }
}
