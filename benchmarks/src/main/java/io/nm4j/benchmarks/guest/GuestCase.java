package io.nm4j.benchmarks.guest;

import java.io.IOException;

/** One way to move the messages of a row. */
record GuestCase(GuestRow row, String name, Round round) {
  /** Moves some messages, and returns the nanoseconds for each, or NaN if its clock failed. */
  interface Round {
    double run() throws IOException, InterruptedException;
  }
}
