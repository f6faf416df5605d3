package io.nm4j.integration.disni;

import io.nm4j.verbs.Device;
import io.nm4j.verbs.libibverbs.Libibverbs;

/** What a device says that it did. */
final class Counters {
  private Counters() {}

  static long of(String device, String counter) {
    try (Device open = Libibverbs.load().open(device)) {
      return open.counters(1).get(counter);
    }
  }
}
