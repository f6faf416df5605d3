package io.nm4j.verbs.libibverbs;

import io.nm4j.ffi.Native;
import io.nm4j.verbs.VerbsException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** A library of rdma-core, whose functions are found on first use. Safe for any thread. */
final class Library {
  private final String name;
  private final String debianPackages;
  private final Optional<SymbolLookup> symbols;
  private final Map<String, MemorySegment> bound = new ConcurrentHashMap<>();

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
    return Native.call(bound.computeIfAbsent(symbol, this::bind), arguments);
  }

  @Override
  public String toString() {
    return name;
  }

  private MemorySegment bind(String symbol) {
    requireLoaded();
    if (!has(symbol)) {
      throw new VerbsException(
          VerbsException.EOPNOTSUPP,
          "%s has no %s; install rdma-core 32 or later".formatted(name, symbol));
    }
    return symbols.orElseThrow().findOrThrow(symbol);
  }
}
