package io.nm4j.softhca;

import io.nm4j.verbs.Completions.Kind;
import io.nm4j.verbs.Status;

/** An entry of a completion queue. Each field starts as noise, and stays so if it is undefined. */
final class Completion {
  private static final Kind[] KINDS = Kind.values();

  final SoftQueuePair queuePair;
  final Slots slots;

  /** How many of those slots polling this entry frees. */
  final int slotCount;

  final long id;
  final Status status;
  final int vendorError;
  Kind kind;
  int length;
  boolean hasImmediate;
  int immediate;
  boolean hasGrh;
  int sourceQueuePair;
  int sourceLid;
  boolean solicited;

  Completion(SoftQueuePair queuePair, Slots slots, int slotCount, long id, Status status) {
    this.queuePair = queuePair;
    this.slots = slots;
    this.slotCount = slotCount;
    this.id = id;
    this.status = status;
    int noise = queuePair.adapter.noise.nextInt();
    vendorError = status == Status.SUCCESS ? 0 : noise & 0xff;
    kind = KINDS[Math.floorMod(noise, KINDS.length)];
    length = noise;
    immediate = ~noise;
    hasImmediate = status != Status.SUCCESS && (noise & 1) != 0;
    hasGrh = status != Status.SUCCESS && (noise & 2) != 0;
    sourceQueuePair = noise >>> 8;
    sourceLid = noise >>> 16;
  }
}
