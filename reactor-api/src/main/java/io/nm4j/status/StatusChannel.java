package io.nm4j.status;

import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.ReceiveHandler;
import io.nm4j.core.spi.ReceiveRequest;
import io.nm4j.core.spi.TagSpaces;
import java.util.function.Consumer;

/**
 * The one tag on which {@code ping} or {@code stat} asks and a node answers. Safe for any thread;
 * the engine runs the callbacks, which must not throw.
 *
 * <p>The first byte of a message is its kind. The node sends first, so a client leaves nothing
 * unread at a node that is too old to answer.
 */
@SuppressWarnings("exports") // The tool reads the engine's module itself.
public final class StatusChannel {
  /** From the node, once: it answers questions. */
  public static final byte READY = 0;

  /** From the client: the node sends the same message back. */
  public static final byte ECHO = 1;

  /** From the client, a {@link StatusQuery}; from the node, the {@link Status} that answers it. */
  public static final byte STATUS = 2;

  /** From the node: it does not know that question, or could not answer. */
  public static final byte UNANSWERED = 3;

  static final int SPACE = TagSpaces.LAST - 2;

  private static final long TAG = 0;

  private final Endpoint gate;

  public StatusChannel(Endpoint gate) {
    this.gate = gate;
  }

  /** Sends a message. If that fails the gate has ended, which the next receive reports. */
  public void send(byte[] message, Runnable then) {
    gate.newSend(SPACE, TAG, false, message, _ -> then.run()).start();
  }

  /** Receives one message. */
  public void receive(Consumer<byte[]> received, Consumer<Failure> ended) {
    ReceiveRequest request = new OneMessage(received, ended).request;
    request.addDemand(1);
    request.start();
  }

  private final class OneMessage implements ReceiveHandler {
    private final ReceiveRequest request = gate.select(SPACE, TAG, -1).newReceive(null, this);
    private final Consumer<byte[]> received;
    private final Consumer<Failure> ended;

    OneMessage(Consumer<byte[]> received, Consumer<Failure> ended) {
      this.received = received;
      this.ended = ended;
    }

    @Override
    public boolean isInternal() {
      return true;
    }

    @Override
    public boolean take(IncomingMessage message) {
      request.settle();
      received.accept(message.bytes());
      return true;
    }

    @Override
    public void end(Failure why) {
      ended.accept(why);
    }
  }
}
