package io.nm4j.ffi;

import static java.lang.foreign.ValueLayout.ADDRESS;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** Turns this process into another program, which keeps its id, environment and descriptors. */
public final class Exec {
  private static final Libc EXECV = new Libc("execv");

  private Exec() {}

  /** Runs a command whose first word is a path. Returns only on failure, with the reason. */
  public static NativeException replaceProcess(List<String> command) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment argv = arena.allocate(ADDRESS, command.size() + 1L);
      for (int i = 0; i < command.size(); i++) {
        argv.setAtIndex(ADDRESS, i, arena.allocateFrom(command.get(i)));
      }
      EXECV.call(argv.getAtIndex(ADDRESS, 0).address(), argv.address(), 0, 0);
      return new NativeException("execv of " + command.getFirst(), Errno.last());
    } catch (NativeException unavailable) {
      return unavailable;
    }
  }
}
