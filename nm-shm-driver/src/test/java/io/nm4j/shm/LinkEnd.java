package io.nm4j.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** Plays the engine on one link: sends numbered packets, and records the listener calls. */
final class LinkEnd implements LinkListener {
  final List<Long> received = new ArrayList<>();
  final List<String> events = new ArrayList<>();
  Link link;
  Runnable beforeReading = () -> {};

  private final BufferClaim claim = new BufferClaim();

  boolean send(long number, int length) {
    if (!link.claim(length, claim)) {
      return false;
    }
    claim.memory().set(JAVA_LONG, claim.offset(), number);
    link.send(length, false);
    return true;
  }

  @Override
  public void connected() {
    events.add("connected");
  }

  @Override
  public void received(MemorySegment memory, long offset, int length) {
    beforeReading.run();
    received.add(memory.get(JAVA_LONG, offset));
  }

  @Override
  public void writable() {
    events.add("writable");
  }

  @Override
  public void lost(String reason) {
    events.add("lost: " + reason);
  }
}
