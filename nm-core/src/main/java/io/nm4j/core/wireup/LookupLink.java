package io.nm4j.core.wireup;

import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.Route;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.time.Timers;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The link on which a fixed address was looked up, as a route that can be dialled once. Behind a
 * balancer it is the only one that is sure to reach the same node. Owned by the engine.
 */
final class LookupLink implements Route, LinkListener {
  final String driver;

  /** Whether a new link to the fixed address might reach another node. */
  final boolean preferred;

  private final Timers timers;
  private final byte[] hello;
  private final String description;
  private @Nullable Link link;

  /** Takes the HELLO that the other node has already sent on the link. */
  LookupLink(Timers timers, String driver, Link link, byte[] hello, boolean preferred) {
    this.driver = driver;
    this.preferred = preferred;
    this.timers = timers;
    this.link = link;
    this.hello = hello;
    description = "to " + link.remoteAddress() + ", on the link of the look-up";
    link.redirect(this);
  }

  @Override
  public Link dial(LinkListener listener) throws UnusableException {
    Link open = link;
    if (open == null) {
      throw new UnusableException("it has closed");
    }
    link = null;
    open.redirect(listener);
    timers
        .timer(
            () -> {
              listener.connected();
              listener.received(MemorySegment.ofArray(hello), 0, hello.length);
            })
        .setIn(0);
    return open;
  }

  @Override
  public String description() {
    return description;
  }

  /** Does nothing once it has been dialled. */
  void close() {
    if (link != null) {
      link.close();
      link = null;
    }
  }

  @Override
  public void connected() {}

  @Override
  public void received(MemorySegment memory, long offset, int length) {
    close();
  }

  @Override
  public void writable() {}

  @Override
  public void lost(String reason) {
    close();
  }
}
