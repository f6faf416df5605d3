package io.nm4j.core.progress;

import io.nm4j.ffi.CancelPipe;
import io.nm4j.ffi.Epoll;
import java.io.IOException;
import java.nio.channels.spi.AbstractInterruptibleChannel;

/**
 * Lets {@link Thread#interrupt} end a wait in native code. The JDK offers that hook only to
 * channels. For one thread at a time, and of no more use once it has been interrupted.
 */
final class InterruptibleWait extends AbstractInterruptibleChannel {
  private final CancelPipe cancelPipe;

  InterruptibleWait(CancelPipe cancelPipe) {
    this.cancelPipe = cancelPipe;
  }

  void await(Epoll epoll, long nanos) {
    begin();
    try {
      epoll.await(nanos);
    } finally {
      try {
        end(true);
      } catch (IOException interrupted) {
        // The thread stays interrupted, which its caller sees.
      }
    }
  }

  @Override
  protected void implCloseChannel() {
    cancelPipe.signal();
  }
}
