package io.nm4j.probe;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.gate.GateCore;
import io.nm4j.core.receive.Arrival;
import io.nm4j.core.receive.Receive;
import io.nm4j.core.send.SingleSend;
import io.nm4j.core.wire.Frame;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The one tag on which a probe asks and a node answers. Safe for any thread; the engine runs the
 * callbacks, which must not throw.
 *
 * <p>The first byte of a message is its kind. The node speaks first, so a probe leaves nothing
 * unread at a node that is too old to answer.
 */
@SuppressWarnings("exports") // The tool reaches it through Probe alone.
public final class Line {
  /** From the node, once: it answers questions. */
  public static final byte READY = 0;

  /** Comes back as it is. */
  public static final byte ECHO = 1;

  /** A {@link Survey}, and back a {@link Status}. */
  public static final byte STATUS = 2;

  /** From the node: it does not know that question, or could not answer. */
  public static final byte UNANSWERED = 3;

  static final int SPACE = Frame.MAX_SPACE - 2;
  private static final long TAG = 0;

  private final GateCore gate;

  public Line(GateCore gate) {
    this.gate = gate;
  }

  /** Sends a message. If that fails the gate has ended, which the next receive reports. */
  public void send(byte[] message, Runnable then) {
    new SingleSend(gate.outbox(), SPACE, TAG, false, message) {
      @Override
      protected void finished(@Nullable Failure failure) {
        then.run();
      }
    }.start();
  }

  /** Receives one message. */
  public void receive(Consumer<byte[]> heard, Consumer<Failure> ended) {
    Receive receive =
        new Receive(gate.inbox().select(SPACE, TAG, -1), null) {
          @Override
          protected boolean isStanding() {
            return true;
          }

          @Override
          protected boolean take(Arrival message) {
            byte[] bytes = message.bytes();
            if (!settle()) {
              return false;
            }
            heard.accept(bytes);
            return true;
          }

          @Override
          protected void end(Failure why) {
            ended.accept(why);
          }
        };
    receive.addDemand(1);
    receive.start();
  }
}
