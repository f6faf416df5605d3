package io.nm4j.flow;

import reactor.core.scheduler.NonBlocking;

/** A daemon thread on which Reactor refuses to block. */
public final class ProgressThread extends Thread implements NonBlocking {
  public ProgressThread(Runnable cycle, String name) {
    super(null, cycle, name, 0, false);
    setDaemon(true);
  }
}
