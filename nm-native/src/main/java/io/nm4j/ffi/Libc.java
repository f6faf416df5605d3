package io.nm4j.ffi;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/**
 * One function of libc whose arguments are all integers or pointers. Safe for any thread.
 *
 * <p>The JVM spends milliseconds on each new signature of native call, which would dominate the
 * time to open a node. Both supported ABIs pass the first six such arguments in registers, variadic
 * or not, and a callee ignores the rest, so a single signature serves every function here.
 *
 * <p>Pointers are passed as addresses, so the caller keeps their memory alive across the call.
 */
final class Libc {
  private static final MethodHandle CALL = link();

  private final String name;
  private final MemorySegment address;

  Libc(String name) {
    this.name = name;
    this.address = Native.libc().find(name).orElse(MemorySegment.NULL);
  }

  /** Calls a function that returns an {@code int}. */
  int call(long a, long b, long c, long d) {
    return (int) callLong(a, b, c, d, 0, 0);
  }

  /** Calls a function that returns a {@code long} or a pointer. */
  long callLong(long a, long b, long c, long d, long e, long f) {
    if (address.address() == 0) {
      throw new NativeException(
          "cannot call %s: %s"
              .formatted(
                  name, Native.unavailable().orElse("this C library is too old to have it")));
    }
    return callAt(address, a, b, c, d, e, f);
  }

  /** See {@link Native#call}. */
  static long callAt(MemorySegment function, long a, long b, long c, long d, long e, long f) {
    try {
      return (long) CALL.invokeExact(function, a, b, c, d, e, f);
    } catch (Throwable t) {
      throw Native.unchecked(t);
    }
  }

  /** Like {@link #call}, but throws if the result is negative. */
  int check(long a, long b, long c, long d) {
    int result = call(a, b, c, d);
    if (result < 0) {
      throw failure();
    }
    return result;
  }

  /** The error of this thread's last call. */
  NativeException failure() {
    return new NativeException(name, Errno.last());
  }

  private static MethodHandle link() {
    FunctionDescriptor type =
        FunctionDescriptor.of(
            JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    if (Native.unavailable().isPresent()) {
      return Native.functionPointer(type);
    }
    // Declaring it variadic sets the count of vector registers that x86-64 wants for fcntl.
    MethodHandle handle =
        Native.functionPointer(
            type, Linker.Option.captureCallState("errno"), Linker.Option.firstVariadicArg(2));
    return MethodHandles.collectArguments(handle, 1, Errno.STATE);
  }
}
