package io.nm4j.disni.provider;

import com.ibm.disni.RdmaCqProcessor;
import com.ibm.disni.verbs.IbvCompChannel;
import io.nm4j.verbs.CompletionChannel;
import io.nm4j.verbs.CompletionQueue;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A completion channel. Safe for any thread. DiSNI destroys it before its queue, which the verbs
 * forbid, so it stays open until its last queue is destroyed.
 */
final class CompChannelAdapter extends IbvCompChannel {
  final CompletionChannel channel;

  /** Keeps a queue from being freed between the reading and the acknowledging of its event. */
  final Object lock = new Object();

  private final DeviceContext owner;
  private final DescriptorWaiter waiter;
  private final boolean servesProcessor;
  private int queues;

  CompChannelAdapter(DeviceContext owner, CompletionChannel channel) throws IOException {
    super(channel.descriptor(), owner);
    this.owner = owner;
    this.channel = channel;
    waiter = new DescriptorWaiter(channel.descriptor());
    String processor = RdmaCqProcessor.class.getName();
    servesProcessor =
        StackWalker.getInstance()
            .walk(frames -> frames.anyMatch(frame -> frame.getClassName().equals(processor)));
  }

  /** Whether a notification came in time. It is already acknowledged. */
  boolean await(int timeoutMillis) throws IOException {
    int timeout = servesProcessor ? DescriptorWaiter.capToSlice(timeoutMillis) : timeoutMillis;
    return waiter.await(timeout, this::take) != null;
  }

  void countQueues(int change) throws IOException {
    synchronized (lock) {
      queues += change;
      if (queues == 0 && !isOpen()) {
        VerbsLock.run(owner.lock, channel::close);
      }
    }
  }

  void destroy() throws IOException {
    close();
    waiter.close();
    countQueues(0);
  }

  private @Nullable CompletionQueue take() throws IOException {
    synchronized (lock) {
      if (!isOpen()) {
        throw new IOException("the completion channel is closed");
      }
      try {
        return channel.nextEvent();
      } catch (RuntimeException e) {
        throw VerbsLock.toIoException(e);
      }
    }
  }
}
