package io.nm4j.core.log;

/** A JFR event that has begun. Its holder ends it once at most; otherwise it is not recorded. */
public interface Span {
  /** Stands for an event that no recording wants. */
  Span NONE =
      new Span() {
        @Override
        public void end(String outcome) {}
      };

  void end(String outcome);
}
