package io.nm4j.verbs.libibverbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.nm4j.ffi.Native;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * A data-path verb. The header defines these inline, so they are called through the provider's
 * function pointers in {@code ibv_context.ops}.
 */
record DataPathOp(MemorySegment function) {
  private static final MethodHandle CALL =
      Native.functionPointer(FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG));

  static DataPathOp of(long context, String name) {
    return new DataPathOp(
        MemorySegment.ofAddress(new Struct(Structs.CONTEXT_HEAD, context).get("ops." + name)));
  }

  int call(long queue, long second, long third) {
    try {
      return (int) CALL.invokeExact(function, queue, second, third);
    } catch (Throwable t) {
      throw Native.unchecked(t);
    }
  }
}
