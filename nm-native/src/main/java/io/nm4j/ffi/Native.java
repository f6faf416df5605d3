package io.nm4j.ffi;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Every restricted FFM call in nm4j. Safe for any thread.
 *
 * <p>Binding never fails, so handles can be constants of a class that always initialises. Where a
 * function is missing or native access is denied, its handle throws {@link NativeException} when it
 * is called.
 */
@SuppressWarnings("restricted")
public final class Native {
  private static final @Nullable String UNAVAILABLE = checkAvailability();

  /**
   * All of memory: an offset in it is an address. The compiler folds the bounds and liveness checks
   * of a constant segment away, so the caller must ensure that each access is valid. Empty where
   * native access is {@linkplain #unavailable unavailable}.
   */
  public static final MemorySegment MEMORY =
      UNAVAILABLE == null ? MemorySegment.NULL.reinterpret(Long.MAX_VALUE) : MemorySegment.NULL;

  private Native() {}

  /** Why native code cannot be called, with the remedy, or empty if it can. */
  public static Optional<String> unavailable() {
    return Optional.ofNullable(UNAVAILABLE);
  }

  /**
   * Loads a library permanently, by a name such as {@code libibverbs.so.1}. Empty if that fails.
   */
  public static Optional<SymbolLookup> library(String name) {
    if (UNAVAILABLE != null) {
      return Optional.empty();
    }
    try {
      return Optional.of(SymbolLookup.libraryLookup(name, Arena.global()));
    } catch (IllegalArgumentException notLoadable) {
      return Optional.empty();
    }
  }

  /** The C library. */
  public static SymbolLookup libc() {
    return name ->
        UNAVAILABLE == null ? Linker.nativeLinker().defaultLookup().find(name) : Optional.empty();
  }

  /** A handle for a function of a library. */
  public static MethodHandle downcall(
      SymbolLookup library, String name, FunctionDescriptor type, Linker.Option... options) {
    return library
        .find(name)
        .map(symbol -> Linker.nativeLinker().downcallHandle(symbol, type, options))
        .orElseGet(() -> missing(name, type.toMethodType()));
  }

  /**
   * Calls a function whose arguments, at most six, are integers or pointers, and leaves its error
   * number in {@link Errno#last}. All such calls share one stub, so none has to be linked. Only the
   * low half of the result counts if it is an {@code int}.
   */
  public static long call(MemorySegment function, long... arguments) {
    long[] a = Arrays.copyOf(arguments, 6);
    return Libc.callAt(function, a[0], a[1], a[2], a[3], a[4], a[5]);
  }

  /** A handle that takes a function's address as a segment, and then that function's arguments. */
  public static MethodHandle functionPointer(FunctionDescriptor type, Linker.Option... options) {
    return UNAVAILABLE == null
        ? Linker.nativeLinker().downcallHandle(type, options)
        : missing("a pointer", type.toMethodType().insertParameterTypes(0, MemorySegment.class));
  }

  /** Gives a pointer from native code the size of what it points to. */
  public static MemorySegment reinterpret(MemorySegment pointer, long size) {
    return pointer.reinterpret(size);
  }

  /** The same memory, usable only while an arena is open. Closing that frees nothing. */
  public static MemorySegment reinterpret(MemorySegment memory, Arena lifetime) {
    return memory.reinterpret(lifetime, null);
  }

  /** Copies the NUL-terminated string that a pointer, which must not be null, points to. */
  public static String string(MemorySegment pointer) {
    return MEMORY.getString(pointer.address());
  }

  /** For the {@code catch} around a handle's call, which throws nothing checked. */
  public static RuntimeException unchecked(Throwable thrown) {
    if (thrown instanceof Error error) {
      throw error;
    }
    return thrown instanceof RuntimeException e ? e : new IllegalStateException(thrown);
  }

  private static MethodHandle missing(String name, MethodType type) {
    String reason = UNAVAILABLE == null ? "the library has no such function" : UNAVAILABLE;
    try {
      MethodHandle create =
          MethodHandles.lookup()
              .findConstructor(
                  NativeException.class, MethodType.methodType(void.class, String.class))
              .bindTo("cannot call " + name + ": " + reason);
      MethodHandle thrower = MethodHandles.throwException(type.returnType(), NativeException.class);
      return MethodHandles.dropArguments(
          MethodHandles.collectArguments(thrower, 0, create), 0, type.parameterList());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  private static @Nullable String checkAvailability() {
    Optional<String> unsupported = Platform.unsupported();
    if (unsupported.isPresent()) {
      return unsupported.get();
    }
    try {
      var _ = MemorySegment.NULL.reinterpret(1);
      return null;
    } catch (IllegalCallerException denied) {
      Module module = Native.class.getModule();
      return "this JVM denies native access; start it with --enable-native-access="
          + (module.isNamed() ? module.getName() : "ALL-UNNAMED");
    }
  }
}
