package io.nm4j.ranks.launcher;

import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.nm4j.ffi.Native;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import org.jspecify.annotations.Nullable;

/** The few calls of libpmix that joining a job takes. Safe for any thread, as the library is. */
final class Pmix {
  static final StructLayout PROC =
      structLayout(sequenceLayout(256, JAVA_BYTE).withName("nspace"), JAVA_INT.withName("rank"));
  static final StructLayout VALUE =
      structLayout(
          JAVA_SHORT.withName("type"),
          paddingLayout(6),
          sequenceLayout(3, JAVA_LONG).withName("data"));
  static final StructLayout INFO =
      structLayout(
          sequenceLayout(512, JAVA_BYTE).withName("key"),
          JAVA_INT.withName("flags"),
          paddingLayout(4),
          VALUE.withName("value"));

  static final int RANK_WILDCARD = -2;
  static final byte GLOBAL = 3;
  static final short BOOL = 1;
  static final short STRING = 3;
  static final short UINT32 = 14;
  static final String JOB_SIZE = "pmix.job.size";
  static final String LOCAL_SIZE = "pmix.local.size";
  static final String COLLECT_DATA = "pmix.collect";
  static final String IMMEDIATE = "pmix.immediate";

  private static final long RANK = offset(PROC, "rank");
  private static final long TYPE = offset(VALUE, "type");
  private static final long DATA = offset(VALUE, "data");

  /** A process of a job. */
  record Proc(String namespace, int rank) {}

  private final SymbolLookup library;
  private final MethodHandle get;
  private final MethodHandle free =
      Native.downcall(Native.libc(), "free", FunctionDescriptor.ofVoid(ADDRESS));

  Pmix() throws IOException {
    library =
        Native.library("libpmix.so.2")
            .orElseThrow(
                () ->
                    new IOException(
                        "the launcher speaks PMIx, but "
                            + Native.unavailable()
                                .orElse(
                                    "libpmix.so.2 cannot be loaded; install it, or add the"
                                        + " launcher's copy to LD_LIBRARY_PATH")));
    get = function("PMIx_Get", ADDRESS, ADDRESS, ADDRESS, JAVA_LONG, ADDRESS);
  }

  Proc init() throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment self = arena.allocate(PROC);
      MethodHandle init = function("PMIx_Init", ADDRESS, ADDRESS, JAVA_LONG);
      check("PMIx_Init", call(init, self, MemorySegment.NULL, 0L));
      return new Proc(self.getString(0), self.get(JAVA_INT, RANK));
    }
  }

  /** Stores a value and commits it. */
  void put(String key, String text) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment value = arena.allocate(VALUE);
      value.set(JAVA_SHORT, TYPE, STRING);
      value.set(ADDRESS, DATA, arena.allocateFrom(text));
      MethodHandle put = function("PMIx_Put", JAVA_BYTE, ADDRESS, ADDRESS);
      check("PMIx_Put", call(put, GLOBAL, arena.allocateFrom(key), value));
      check("PMIx_Commit", call(function("PMIx_Commit")));
    }
  }

  /** Waits for all of the job, and copies its values to this host. */
  void fence() throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MethodHandle fence = function("PMIx_Fence", ADDRESS, JAVA_LONG, ADDRESS, JAVA_LONG);
      check("PMIx_Fence", call(fence, MemorySegment.NULL, 0L, flag(arena, COLLECT_DATA), 1L));
    }
  }

  /**
   * A string or number, as text; null if there is none.
   *
   * @param immediate whether to ask only the local server. Open MPI 5 then finds no value of
   *     another host, even after a fence.
   */
  @Nullable String get(Proc owner, String key, boolean immediate) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment proc = arena.allocate(PROC);
      proc.setString(0, owner.namespace());
      proc.set(JAVA_INT, RANK, owner.rank());
      MemorySegment result = arena.allocate(ADDRESS);
      if (call(
              get,
              proc,
              arena.allocateFrom(key),
              immediate ? flag(arena, IMMEDIATE) : MemorySegment.NULL,
              immediate ? 1L : 0L,
              result)
          != 0) {
        return null;
      }
      MemorySegment value = Native.reinterpret(result.get(ADDRESS, 0), VALUE.byteSize());
      short type = value.get(JAVA_SHORT, TYPE);
      String text = type == UINT32 ? Integer.toString(value.get(JAVA_INT, DATA)) : null;
      if (type == STRING && value.get(ADDRESS, DATA).address() != 0) {
        text = Native.string(value.get(ADDRESS, DATA));
        invoke(free, value.get(ADDRESS, DATA));
      }
      invoke(free, value);
      return text;
    }
  }

  void finish() throws IOException {
    MethodHandle finish = function("PMIx_Finalize", ADDRESS, JAVA_LONG);
    check("PMIx_Finalize", call(finish, MemorySegment.NULL, 0L));
  }

  private static MemorySegment flag(Arena arena, String key) {
    MemorySegment info = arena.allocate(INFO);
    info.setString(offset(INFO, "key"), key);
    MemorySegment value = info.asSlice(offset(INFO, "value"));
    value.set(JAVA_SHORT, TYPE, BOOL);
    value.set(JAVA_BYTE, DATA, (byte) 1);
    return info;
  }

  private MethodHandle function(String name, MemoryLayout... parameters) {
    return Native.downcall(library, name, FunctionDescriptor.of(JAVA_INT, parameters));
  }

  private void check(String function, int status) throws IOException {
    if (status != 0) {
      MethodHandle describe =
          Native.downcall(library, "PMIx_Error_string", FunctionDescriptor.of(ADDRESS, JAVA_INT));
      String reason = Native.string((MemorySegment) invoke(describe, status));
      throw new IOException("%s failed: %s (%d)".formatted(function, reason, status));
    }
  }

  private static int call(MethodHandle function, Object... arguments) throws IOException {
    return (Integer) invoke(function, arguments);
  }

  private static Object invoke(MethodHandle function, Object... arguments) throws IOException {
    try {
      return function.invokeWithArguments(arguments);
    } catch (Throwable thrown) {
      throw new IOException(thrown.getMessage(), Native.unchecked(thrown));
    }
  }

  static long offset(StructLayout struct, String field) {
    return struct.byteOffset(PathElement.groupElement(field));
  }
}
