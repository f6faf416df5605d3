package io.nm4j.core.match;

import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.MessageQueue;
import io.nm4j.core.spi.ReceiveHandler;
import io.nm4j.core.spi.ReceiveRequest;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Keeps one stream alive, and ends its receives independently of its gate. Owned by the engine. */
final class PinnedStream implements MessageQueue {
  @Nullable Failure ended;
  boolean discarding;
  boolean detached;

  private final ReceiveStream stream;
  private final TagSelector selector;

  PinnedStream(Matcher matcher, ReceiveStream stream) {
    this.stream = stream;
    selector = new TagSelector(matcher, stream.table, stream, stream.space, stream.tag, -1);
  }

  @Override
  public ReceiveRequest newReceive(@Nullable MemorySegment target, ReceiveHandler handler) {
    return selector.newReceive(target, handler);
  }

  @Override
  public void end(Failure why) {
    if (ended == null) {
      ended = why;
      stream.table.endReceives(stream);
    }
  }

  @Override
  public void discard() {
    discarding = true;
    while (stream.peek() != null) {
      stream.table.dequeue(stream);
    }
    stream.table.endReceives(stream);
  }

  @Override
  public void detach() {
    if (!detached) {
      stream.table.detach(stream);
      detached = true;
    }
  }
}
