package io.nm4j.service;

import io.nm4j.core.spi.Completion;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import java.io.ByteArrayOutputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/**
 * Sends one gate's control messages in order. Those that queue behind a pending send share the next
 * message, so together they count once against {@code send.limit}. Owned by the engine.
 */
final class ControlSender {
  /** How soon a send that met the gate's send limit is tried again. */
  static final long RETRY_DELAY = 5_000_000;

  private static final int BATCH_BYTES = 4096;

  private final Endpoint gate;
  private final ArrayDeque<ControlMessage> waiting = new ArrayDeque<>(0);
  private final List<Runnable> onDrained = new ArrayList<>(0);
  private boolean busy;

  ControlSender(Endpoint gate) {
    this.gate = gate;
  }

  void send(ControlMessage message) {
    waiting.add(message);
    sendWaiting();
  }

  int backlog() {
    return waiting.size();
  }

  /** Runs a task once every message so far has been sent, or the gate has ended. */
  void afterSent(Runnable task) {
    onDrained.add(task);
    sendWaiting();
  }

  /** The gate has ended. */
  void clear() {
    waiting.clear();
    runOnDrained();
  }

  private void runOnDrained() {
    onDrained.forEach(Runnable::run);
    onDrained.clear();
  }

  private void sendWaiting() {
    if (busy) {
      return;
    }
    if (waiting.isEmpty()) {
      runOnDrained();
      return;
    }
    var batch = new ByteArrayOutputStream();
    while (!waiting.isEmpty() && batch.size() < BATCH_BYTES) {
      batch.writeBytes(waiting.remove().encode());
    }
    busy = true;
    sendBatch(batch.toByteArray());
  }

  private void sendBatch(byte[] batch) {
    Completion next =
        failure -> {
          if (failure == null) {
            busy = false;
            sendWaiting();
          } else if (failure.kind() == Failure.Kind.LIMIT) {
            gate.executor().schedule(RETRY_DELAY, () -> sendBatch(batch));
          }
        };
    gate.newSend(ConnectionMultiplexer.CONTROL_SPACE, 0, true, batch, next).start();
  }
}
