package io.nm4j.udconnect.connect;

/** Hears how a dial ends: once, and never before the dial returns. Called by the engine. */
public interface Dialler<E extends RcEnd> {
  /** Both ends are ready. If the dials crossed, this is not the end that the dial began with. */
  void connected(E end);

  void failed(String reason);
}
