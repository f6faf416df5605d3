package io.nm4j.softhca;

import io.nm4j.verbs.Completions;
import io.nm4j.verbs.Status;
import java.util.ArrayList;
import java.util.List;

/** A batch of completions. Reading past the ones that the last poll returned throws. */
final class SoftCompletions implements Completions {
  final List<Completion> entries = new ArrayList<>();
  private final int capacity;

  SoftCompletions(int capacity) {
    this.capacity = capacity;
  }

  @Override
  public int capacity() {
    return capacity;
  }

  @Override
  public long id(int index) {
    return entries.get(index).id;
  }

  @Override
  public Status status(int index) {
    return entries.get(index).status;
  }

  @Override
  public int queuePair(int index) {
    return entries.get(index).queuePair.number();
  }

  @Override
  public int vendorError(int index) {
    return entries.get(index).vendorError;
  }

  @Override
  public Kind kind(int index) {
    return entries.get(index).kind;
  }

  @Override
  public int length(int index) {
    return entries.get(index).length;
  }

  @Override
  public boolean hasImmediate(int index) {
    return entries.get(index).hasImmediate;
  }

  @Override
  public int immediate(int index) {
    return entries.get(index).immediate;
  }

  @Override
  public boolean hasGrh(int index) {
    return entries.get(index).hasGrh;
  }

  @Override
  public int sourceQueuePair(int index) {
    return entries.get(index).sourceQueuePair;
  }

  @Override
  public int sourceLid(int index) {
    return entries.get(index).sourceLid;
  }
}
