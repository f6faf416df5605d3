package io.nm4j.flow;

import org.jspecify.annotations.Nullable;
import reactor.core.Scannable;

/** A publisher that the engine signals, as Reactor's tracing and debugging tools see it. */
public interface ScannableSource extends Scannable {
  @Override
  @SuppressWarnings("rawtypes") // As Scannable declares it.
  default @Nullable Object scanUnsafe(Attr key) {
    return key == Attr.RUN_STYLE ? Attr.RunStyle.ASYNC : null;
  }
}
