package io.nm4j.ffi;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Linux error numbers, and the last one of each thread. */
public final class Errno {
  public static final int EPERM = 1;
  public static final int EINTR = 4;
  public static final int EBADF = 9;
  public static final int EAGAIN = 11;
  public static final int ENOMEM = 12;
  public static final int EACCES = 13;
  public static final int ENODEV = 19;
  public static final int EINVAL = 22;
  public static final int ENFILE = 23;
  public static final int EMFILE = 24;
  public static final int EPIPE = 32;
  public static final int ENOSYS = 38;
  public static final int ENOTSOCK = 88;
  public static final int ECONNABORTED = 103;
  public static final int ECONNRESET = 104;
  public static final int ECONNREFUSED = 111;

  private static final StructLayout CAPTURE = Linker.Option.captureStateLayout();
  private static final long ERRNO = CAPTURE.byteOffset(PathElement.groupElement("errno"));
  private static final ThreadLocal<MemorySegment> CAPTURED =
      ThreadLocal.withInitial(Errno::newCapture);

  /** Returns the calling thread's capture segment. */
  static final MethodHandle STATE = stateHandle();

  private Errno() {}

  /** The error number left by this thread's last {@link Native#call}. */
  public static int last() {
    return CAPTURED.get().get(JAVA_INT, ERRNO);
  }

  /** An error in words, such as {@code Bad file descriptor (errno 9)}. */
  public static String describe(int errno) {
    try {
      String text = Native.MEMORY.getString(Text.STRERROR.callLong(errno, 0, 0, 0, 0, 0));
      String remedy = errno == EMFILE ? "; raise the limit with \"ulimit -n\"" : "";
      return text + " (errno " + errno + ")" + remedy;
    } catch (NativeException unavailable) {
      return "errno " + errno;
    }
  }

  private static MemorySegment newCapture() {
    try {
      return Arena.ofAuto().allocate(CAPTURE);
    } catch (OutOfMemoryError directMemoryLimit) {
      // That limit does not count the global arena. These few bytes outlive the thread.
      return Arena.global().allocate(CAPTURE);
    }
  }

  private static MethodHandle stateHandle() {
    try {
      return MethodHandles.publicLookup()
          .findVirtual(ThreadLocal.class, "get", MethodType.methodType(Object.class))
          .bindTo(CAPTURED)
          .asType(MethodType.methodType(MemorySegment.class));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  /** A class of its own, because Libc needs {@link #STATE} to initialise. */
  private static final class Text {
    static final Libc STRERROR = new Libc("strerror");
  }
}
