package io.nm4j.probe;

import io.nm4j.core.Engine;
import io.nm4j.core.gate.GateCore;
import io.nm4j.core.time.Timers;
import java.time.Duration;

/** Answers one probe, a question at a time. Owned by the engine. */
@SuppressWarnings("exports") // Only the API makes one.
public final class Responder {
  /** How long a probe may keep its place without asking anything. */
  private static final Duration SILENCE = Duration.ofMinutes(2);

  private final Engine engine;
  private final GateCore gate;
  private final Line line;
  private final Timers.Timer silence;

  private Responder(Engine engine, GateCore gate) {
    this.engine = engine;
    this.gate = gate;
    line = new Line(gate);
    silence = engine.loop().timers().timer(this::hangUp);
  }

  /** Serves a probe's gate that has just opened, and closes it afterwards. Only in the loop. */
  public static void serve(Engine engine, GateCore gate) {
    new Responder(engine, gate).reply(new byte[] {Line.READY});
  }

  private void reply(byte[] answer) {
    engine
        .loop()
        .execute(
            () -> {
              silence.setIn(SILENCE.toNanos());
              line.send(answer, () -> line.receive(this::hear, _ -> hangUp()));
            });
  }

  private void hear(byte[] question) {
    switch (question.length == 0 ? Line.UNANSWERED : question[0]) {
      case Line.ECHO -> reply(question);
      case Line.STATUS -> survey(question);
      default -> reply(new byte[] {Line.UNANSWERED});
    }
  }

  /** Answers from a thread of its own, so that the node's users do not wait for the counting. */
  private void survey(byte[] question) {
    try {
      Thread.ofPlatform().name("nm4j-stat").daemon().start(() -> reply(status(question)));
    } catch (OutOfMemoryError noMoreThreads) {
      reply(new byte[] {Line.UNANSWERED});
    }
  }

  private byte[] status(byte[] question) {
    try {
      return StatusCodec.encode(new Census(engine).take(Survey.decode(question)));
    } catch (InterruptedException | RuntimeException e) {
      System.getLogger("io.nm4j").log(System.Logger.Level.DEBUG, "cannot answer a probe", e);
      return new byte[] {Line.UNANSWERED};
    }
  }

  /** Closing drops whatever the probe left unread, which would otherwise keep its gate. */
  private void hangUp() {
    silence.cancel();
    var _ = gate.close();
  }
}
