package io.nm4j.service;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.gate.GateCore;
import io.nm4j.core.send.SingleSend;
import java.io.ByteArrayOutputStream;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Sends one gate's notices in order. Those that gather behind a pending send share the next
 * message, so they take one place under the send limit however many there are. Owned by the engine.
 */
final class Courier {
  /** How soon a send that met the gate's send limit is tried again. */
  static final long RETRY = 5_000_000;

  private static final int BATCH_BYTES = 4096;

  private final GateCore gate;
  private final ArrayDeque<Notice> waiting = new ArrayDeque<>(0);
  private boolean busy;

  Courier(GateCore gate) {
    this.gate = gate;
  }

  void post(Notice notice) {
    waiting.add(notice);
    dispatch();
  }

  int backlog() {
    return waiting.size();
  }

  void clear() {
    waiting.clear();
  }

  private void dispatch() {
    if (busy || waiting.isEmpty()) {
      return;
    }
    ByteArrayOutputStream batch = new ByteArrayOutputStream();
    while (!waiting.isEmpty() && batch.size() < BATCH_BYTES) {
      batch.writeBytes(waiting.remove().encode());
    }
    busy = true;
    new Batch(batch.toByteArray()).start();
  }

  private final class Batch extends SingleSend {
    private final byte[] notices;

    Batch(byte[] notices) {
      super(gate.outbox(), Switchboard.NOTICE_SPACE, Switchboard.NOTICE_TAG, true, notices);
      this.notices = notices;
    }

    @Override
    protected void finished(@Nullable Failure failure) {
      if (failure == null) {
        busy = false;
        dispatch();
      } else if (failure.kind() == Failure.Kind.LIMIT) {
        gate.loop().timers().timer(new Batch(notices)::start).setIn(RETRY);
      }
    }
  }
}
