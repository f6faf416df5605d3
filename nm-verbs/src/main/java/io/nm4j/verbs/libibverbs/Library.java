package io.nm4j.verbs.libibverbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.nm4j.ffi.Native;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A library of rdma-core, whose functions are bound on first use. Safe for any thread.
 *
 * <p>All their arguments are integers or pointers, passed in up to six registers, so one signature
 * serves them all and the JVM generates one stub.
 */
final class Library {
  private static final FunctionDescriptor SIGNATURE =
      FunctionDescriptor.of(
          JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);

  private final String name;
  private final String debianPackages;
  private final Optional<SymbolLookup> symbols;
  private final Map<String, MethodHandle> bound = new ConcurrentHashMap<>();

  /** Takes a versioned name, since only development packages install the unversioned one. */
  Library(String name, String debianPackages) {
    this.name = name;
    this.debianPackages = debianPackages;
    symbols = Native.library(name);
  }

  /** Throws unless it can be used here, saying why and what to do. */
  void requireLoaded() {
    if (symbols.isEmpty()) {
      String missing =
          "cannot load %s; install rdma-core (on Debian, %s)".formatted(name, debianPackages);
      throw new VerbsException(VerbsException.ENODEV, Native.unavailable().orElse(missing));
    }
  }

  boolean has(String symbol) {
    return symbols.flatMap(library -> library.find(symbol)).isPresent();
  }

  /** Returns the raw result, of which only the low half counts if it is an {@code int}. */
  long call(String symbol, long... arguments) {
    MethodHandle function = bound.computeIfAbsent(symbol, this::bind);
    long[] a = Arrays.copyOf(arguments, 6);
    try {
      return (long) function.invokeExact(a[0], a[1], a[2], a[3], a[4], a[5]);
    } catch (Throwable t) {
      throw Native.unchecked(t);
    }
  }

  @Override
  public String toString() {
    return name;
  }

  private MethodHandle bind(String symbol) {
    requireLoaded();
    if (!has(symbol)) {
      throw new VerbsException(
          VerbsException.EOPNOTSUPP,
          "%s has no %s; install rdma-core 32 or later".formatted(name, symbol));
    }
    return Native.downcallErrno(symbols.orElseThrow(), symbol, SIGNATURE);
  }
}
