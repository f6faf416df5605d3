package io.nm4j.verbs.libibverbs;

import io.nm4j.verbs.Resource;

/** An object of the library. Using it after close throws, where C would touch freed memory. */
abstract class Handle implements Resource {
  final Context context;
  private final String kind;
  private final IbvFunction destroy;
  private long pointer;
  private Runnable whenClosed = () -> {};

  Handle(Context context, String kind, long pointer, IbvFunction destroy) {
    this.context = context;
    this.kind = kind;
    this.pointer = pointer;
    this.destroy = destroy;
  }

  static long requireOpen(long pointer, Object what) {
    if (pointer == 0) {
      throw new IllegalStateException(what + " is closed");
    }
    return pointer;
  }

  final long pointer() {
    return requireOpen(pointer, this);
  }

  final void whenClosed(Runnable action) {
    whenClosed = action;
  }

  @Override
  public final void close() {
    if (pointer != 0) {
      destroy.check("close " + this, pointer);
      context.resources.remove(pointer);
      pointer = 0;
      whenClosed.run();
    }
  }

  @Override
  public final String toString() {
    return kind + " on " + context.name;
  }
}
