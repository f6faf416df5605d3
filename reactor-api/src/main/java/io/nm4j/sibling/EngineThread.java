package io.nm4j.sibling;

import io.nm4j.Node;
import io.nm4j.core.progress.Loop;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.time.Timers;

/**
 * Lets a layer above a node keep its state where the node's callbacks run, and so need no lock.
 * Safe for any thread. Tasks must not throw.
 */
public final class EngineThread {
  private final Loop loop;
  private final long peerTimeout;

  public EngineThread(Node node) {
    loop = NodeAccess.engine(node).loop();
    peerTimeout = NodeAccess.settings(node).get(EngineSettings.PEER_TIMEOUT).toNanos();
  }

  public boolean isCurrent() {
    return loop.inLoop();
  }

  /** Runs a task there, after those before it and never inside this call. */
  public void execute(Runnable task) {
    loop.execute(task);
  }

  /**
   * Runs a task once {@code peer.timeout} has passed, unless the node closes first. Only from that
   * thread.
   *
   * @return cancels it, from that thread
   */
  public Runnable afterPeerTimeout(Runnable task) {
    Timers.Timer timer = loop.timers().timer(task);
    timer.setIn(peerTimeout);
    return timer::cancel;
  }
}
