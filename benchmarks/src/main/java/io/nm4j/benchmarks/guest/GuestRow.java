package io.nm4j.benchmarks.guest;

import io.nm4j.benchmarks.model.Quantity;

/** What is measured in the guest. */
enum GuestRow {
  LATENCY("ibverbs-latency", 8, Quantity.TIME),
  RATE("ibverbs-rate", 64, Quantity.RATE),
  BANDWIDTH("ibverbs-bandwidth", 1 << 20, Quantity.BANDWIDTH);

  final String label;
  final int size;
  final Quantity quantity;

  GuestRow(String label, int size, Quantity quantity) {
    this.label = label;
    this.size = size;
    this.quantity = quantity;
  }
}
