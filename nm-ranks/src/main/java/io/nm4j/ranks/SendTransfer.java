package io.nm4j.ranks;

import io.nm4j.core.spi.Completion;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.SendRequest;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An envelope, and its payload if that is long. Owned by the engine. */
final class SendTransfer implements Transfer, Completion {
  private final ScheduleRunner runner;
  private final PeerEndpoint peer;
  private final MemorySegment data;
  private final @Nullable SendRequest payload;
  private @Nullable SendRequest envelope;
  private int unsent;

  SendTransfer(ScheduleRunner runner, PeerEndpoint peer, MemorySegment data) {
    this.runner = runner;
    this.peer = peer;
    this.data = data;
    payload = Envelope.fitsInline(data) ? null : newSend(runner.sendSequence, data);
    unsent = payload == null ? 1 : 2;
  }

  @Override
  public void start() {
    Workspace workspace = runner.comm.job.workspace;
    Envelope.write(workspace.envelope, runner.sendSequence, runner.signature, data);
    VarHandle.acquireFence(); // Orders the copy of the data before the read of the cancel flag.
    if (runner.isCancelled()) {
      return;
    }
    int length = Envelope.length(data);
    if (runner.comm.loop.isNext()
        && peer.gate.trySend(
            runner.comm.spaceOf(peer.rank), Envelope.TAG, workspace.envelope(length))) {
      finished(null);
    } else {
      envelope = newSend(Envelope.TAG, Arrays.copyOf(workspace.envelope, length));
      envelope.start();
    }
    if (payload != null) {
      payload.start();
    }
  }

  @Override
  public void finished(@Nullable Failure failure) {
    unsent--;
    if (failure != null) {
      runner.sendFailed = true;
      runner.failOnPeer(peer, failure);
    } else if (unsent == 0 && !runner.sendFailed) {
      runner.transferComplete();
    }
  }

  @Override
  public boolean isSend() {
    return true;
  }

  @Override
  public int awaitedRank() {
    return unsent == 0 ? NOBODY : peer.rank;
  }

  @Override
  public boolean needsPeer() {
    return (envelope != null && !envelope.isOver())
        || (payload != null && unsent > 0 && !payload.isOver());
  }

  @Override
  public void withdraw() {
    if (payload != null) {
      payload.withdraw();
    }
    if (envelope != null) {
      envelope.withdraw();
    }
  }

  private SendRequest newSend(long tag, Object message) {
    return peer.gate.newSend(runner.comm.spaceOf(peer.rank), tag, false, message, this);
  }
}
