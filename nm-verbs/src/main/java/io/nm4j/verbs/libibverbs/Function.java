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

/**
 * The exported functions of libibverbs. Safe for any thread.
 *
 * <p>All their arguments are integers or pointers, which travel in six registers, so one shape of
 * call serves them all and the JVM generates one stub.
 */
enum Function {
  IBV_GET_DEVICE_LIST,
  IBV_FREE_DEVICE_LIST,
  IBV_GET_DEVICE_NAME,
  IBV_OPEN_DEVICE,
  IBV_CLOSE_DEVICE,
  IBV_QUERY_DEVICE,
  IBV_QUERY_PORT,
  _IBV_QUERY_GID_TABLE,
  IBV_QUERY_PKEY,
  IBV_GET_ASYNC_EVENT,
  IBV_ACK_ASYNC_EVENT,
  IBV_ALLOC_PD,
  IBV_DEALLOC_PD,
  IBV_REG_MR,
  IBV_DEREG_MR,
  IBV_CREATE_AH,
  IBV_DESTROY_AH,
  IBV_CREATE_COMP_CHANNEL,
  IBV_DESTROY_COMP_CHANNEL,
  IBV_GET_CQ_EVENT,
  IBV_ACK_CQ_EVENTS,
  IBV_CREATE_CQ,
  IBV_RESIZE_CQ,
  IBV_DESTROY_CQ,
  IBV_CREATE_SRQ,
  IBV_MODIFY_SRQ,
  IBV_DESTROY_SRQ,
  IBV_CREATE_QP,
  IBV_MODIFY_QP,
  IBV_QUERY_QP,
  IBV_DESTROY_QP,
  IBV_ATTACH_MCAST,
  IBV_DETACH_MCAST;

  /** The unversioned name exists only where the development package is installed. */
  static final String LIBRARY_NAME = "libibverbs.so.1";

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
    long[] a = Arrays.copyOf(arguments, 6);
    try {
      return (long) handle().invokeExact(a[0], a[1], a[2], a[3], a[4], a[5]);
    } catch (Throwable t) {
      throw Native.unchecked(t);
    }
  }

  /** Calls a function that returns a pointer, which is null if it cannot do {@code what}. */
  long create(String what, long... arguments) {
    long pointer = call(arguments);
    if (pointer == 0) {
      throw failure(what, Errno.last());
    }
    return pointer;
  }

  /** Calls a function that returns 0 if it could do {@code what}. */
  void check(String what, long... arguments) {
    int result = (int) call(arguments);
    if (result != 0) {
      // Most return the error number, some return -1, and some providers negate it.
      throw failure(what, result == -1 ? Errno.last() : Math.abs(result));
    }
  }

  VerbsException failure(String what, int errno) {
    return new VerbsException(
        errno, "cannot %s: %s failed: %s".formatted(what, symbol(), Errno.describe(errno)));
  }

  private MethodHandle handle() {
    MethodHandle bound = handle;
    if (bound == null) {
      SymbolLookup library = LIBRARY.orElseThrow();
      if (library.find(symbol()).isEmpty()) {
        throw new VerbsException(
            VerbsException.EOPNOTSUPP,
            "%s has no %s; install rdma-core 32 or later".formatted(LIBRARY_NAME, symbol()));
      }
      bound = Native.downcallErrno(library, symbol(), SHAPE);
      handle = bound;
    }
    return bound;
  }
}
