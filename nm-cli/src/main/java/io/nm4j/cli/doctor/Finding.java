package io.nm4j.cli.doctor;

/**
 * Something that a user should know, and what to do about it.
 *
 * @param remedy never empty
 */
record Finding(Severity severity, String text, String remedy) {
  enum Severity {
    /** It works as it is set up, and may not be what the user expects. */
    NOTE,
    /** It works, but worse than this machine could. */
    WARNING,
    /** Something that was asked for does not work. */
    PROBLEM
  }

  /** Splits one of nm4j's error messages, whose remedy follows the last semicolon. */
  static Finding of(Severity severity, String error, String remedyOtherwise) {
    int semicolon = error.lastIndexOf("; ");
    return semicolon < 0
        ? new Finding(severity, error, remedyOtherwise)
        : new Finding(severity, error.substring(0, semicolon), error.substring(semicolon + 2));
  }
}
