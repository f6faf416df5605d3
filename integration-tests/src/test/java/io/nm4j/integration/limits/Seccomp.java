package io.nm4j.integration.limits;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** Forbids a system call to the calling thread, and to the threads that it starts. For x86-64. */
final class Seccomp {
  private static final int PR_SET_SECCOMP = 22;
  private static final int PR_SET_NO_NEW_PRIVS = 38;
  private static final int SECCOMP_MODE_FILTER = 2;
  private static final int LOAD_CALL_NUMBER = 0x20;
  private static final int SKIP_UNLESS_EQUAL = 0x0100_0015;
  private static final int RETURN = 0x06;
  private static final int SECCOMP_RET_ERRNO = 0x0005_0000;
  private static final int SECCOMP_RET_ALLOW = 0x7fff_0000;
  private static final int SECCOMP_RET_KILL_PROCESS = 0x8000_0000;

  private Seccomp() {}

  static void deny(int call, int errno) {
    install(call, SECCOMP_RET_ERRNO | errno);
  }

  static void killFor(int call) {
    install(call, SECCOMP_RET_KILL_PROCESS);
  }

  @SuppressWarnings("restricted")
  private static void install(int call, int verdict) {
    Linker linker = Linker.nativeLinker();
    MethodHandle prctl =
        linker.downcallHandle(
            linker.defaultLookup().findOrThrow("prctl"),
            FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG, ADDRESS, JAVA_LONG, JAVA_LONG),
            Linker.Option.firstVariadicArg(1));
    int[] instructions = {
      LOAD_CALL_NUMBER, 0, SKIP_UNLESS_EQUAL, call, RETURN, verdict, RETURN, SECCOMP_RET_ALLOW
    };
    try (Arena arena = Arena.ofConfined()) {
      long filter = arena.allocateFrom(JAVA_INT, instructions).address();
      MemorySegment program = arena.allocateFrom(JAVA_LONG, instructions.length / 2, filter);
      if ((int) prctl.invoke(PR_SET_NO_NEW_PRIVS, 1, MemorySegment.NULL, 0, 0) != 0
          || (int) prctl.invoke(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program, 0, 0) != 0) {
        throw new IllegalStateException("the kernel refused the filter");
      }
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }
}
