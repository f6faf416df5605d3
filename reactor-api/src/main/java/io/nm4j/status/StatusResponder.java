package io.nm4j.status;

import io.nm4j.core.Engine;
import io.nm4j.core.log.Log;
import io.nm4j.core.spi.Endpoint;
import java.time.Duration;

/** Answers one status client, a question at a time. Owned by the engine. */
@SuppressWarnings("exports") // Only the API makes one.
public final class StatusResponder {
  private static final Log CANNOT_ANSWER = Log.debug();

  /** How long a status client may keep its gate without asking anything. */
  private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(2);

  private final Engine engine;
  private final Endpoint gate;
  private final StatusChannel channel;
  private Runnable cancelTimeout = () -> {};

  private StatusResponder(Engine engine, Endpoint gate) {
    this.engine = engine;
    this.gate = gate;
    channel = new StatusChannel(gate);
  }

  /**
   * Serves a status client's gate that has just opened, and closes it afterwards. Only in the loop.
   */
  public static void serve(Engine engine, Endpoint gate) {
    new StatusResponder(engine, gate).reply(new byte[] {StatusChannel.READY});
  }

  private void reply(byte[] answer) {
    engine
        .executor()
        .execute(
            () -> {
              cancelTimeout.run();
              cancelTimeout = engine.executor().schedule(IDLE_TIMEOUT.toNanos(), this::close);
              channel.send(answer, () -> channel.receive(this::answer, _ -> close()));
            });
  }

  private void answer(byte[] question) {
    switch (question.length == 0 ? StatusChannel.UNANSWERED : question[0]) {
      case StatusChannel.ECHO -> reply(question);
      case StatusChannel.STATUS -> query(question);
      default -> reply(new byte[] {StatusChannel.UNANSWERED});
    }
  }

  /** Answers from a thread of its own, so that the node's users do not wait for the sampling. */
  private void query(byte[] question) {
    try {
      Thread.ofPlatform().name("nm4j-stat").daemon().start(() -> reply(status(question)));
    } catch (OutOfMemoryError noMoreThreads) {
      reply(new byte[] {StatusChannel.UNANSWERED});
    }
  }

  private byte[] status(byte[] question) {
    try {
      return StatusCodec.encode(new StatusSampler(engine).take(StatusQuery.decode(question)));
    } catch (InterruptedException | RuntimeException e) {
      CANNOT_ANSWER.logThrown(e, "cannot answer a status client");
      return new byte[] {StatusChannel.UNANSWERED};
    }
  }

  /** Closing drops whatever the client left unread, which would otherwise keep its gate. */
  private void close() {
    cancelTimeout.run();
    var _ = gate.close();
  }
}
