package io.nm4j.verbs;

/** Receive requests that many queue pairs draw from. A failing queue pair does not flush them. */
public interface SharedReceiveQueue extends Resource {
  /** The number of requests that it holds, which is at least what was asked for. */
  int capacity();

  /** Posts as {@link QueuePair#post(ReceiveList)} does. */
  void post(ReceiveList receives);

  /** Asks for one {@link AsyncEvent.Type#SRQ_LIMIT_REACHED} when fewer than this many are left. */
  void armLimit(int requests);
}
