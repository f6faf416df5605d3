package io.nm4j.verbs;

/** Where finished requests are reported. An overrun makes it unusable. */
public interface CompletionQueue extends Resource {
  /** The number of entries that it holds, which is at least what was asked for. */
  int capacity();

  /** Changes the capacity and keeps the entries. Fails if they would not fit. */
  void resize(int entries);

  /**
   * Asks for one notification when the next entry is added. Entries already there do not count, so
   * poll once more before sleeping.
   *
   * @param solicitedOnly to be woken only by errors and by receives sent as {@link
   *     SendList#SOLICITED}
   */
  void arm(boolean solicitedOnly);

  /** Moves the oldest entries into {@code batch}, from index 0, and returns how many. */
  int poll(Completions batch);
}
