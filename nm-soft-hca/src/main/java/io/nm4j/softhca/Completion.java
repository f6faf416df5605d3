package io.nm4j.softhca;

import io.nm4j.verbs.Completions.Kind;
import io.nm4j.verbs.Status;

/** An entry of a completion queue. Fields that the verbs leave undefined hold random values. */
final class Completion {
  private static final Kind[] KINDS = Kind.values();

  final SoftQueuePair queuePair;
  final QueueSlots slots;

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

  Completion(SoftQueuePair queuePair, QueueSlots slots, int slotCount, long id, Status status) {
    this.queuePair = queuePair;
    this.slots = slots;
    this.slotCount = slotCount;
    this.id = id;
    this.status = status;
    int garbage = queuePair.adapter.garbage.nextInt();
    vendorError = status == Status.SUCCESS ? 0 : garbage & 0xff;
    kind = KINDS[Math.floorMod(garbage, KINDS.length)];
    length = garbage;
    immediate = ~garbage;
    hasImmediate = status != Status.SUCCESS && (garbage & 1) != 0;
    hasGrh = status != Status.SUCCESS && (garbage & 2) != 0;
    sourceQueuePair = garbage >>> 8;
    sourceLid = garbage >>> 16;
  }
}
