package io.nm4j.core.send;

import io.nm4j.core.wire.Allowance;
import io.nm4j.core.wire.MalformedException;

/**
 * What a gate may still send: the peer grants a window for each tag, within a budget for them all.
 * Owned by the engine.
 */
final class Credit {
  private int window;
  private int budget;
  private int inFlight;

  void grant(Allowance allowance) {
    window = allowance.window();
    budget = allowance.budget();
  }

  void revoke() {
    window = budget = 0;
  }

  boolean isGranted() {
    return budget != 0;
  }

  int headroom(OutStream stream) {
    return Math.min(windowLeft(stream), budget - inFlight);
  }

  int windowLeft(OutStream stream) {
    return window - stream.inFlight;
  }

  void spend(OutStream stream, int cost) {
    stream.inFlight += cost;
    inFlight += cost;
  }

  void refund(OutStream stream, int amount) {
    if (amount <= 0 || amount > stream.inFlight) {
      throw neverSpent(stream.tag);
    }
    spend(stream, -amount);
  }

  static MalformedException neverSpent(long tag) {
    return new MalformedException("credit that was never spent, on tag " + tag);
  }
}
