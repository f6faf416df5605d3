package io.nm4j.softhca;

import io.nm4j.verbs.AddressHandle;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.SendList;

/** A list of send requests. */
final class SoftSendList extends RequestList<SendRequest> implements SendList {
  SoftSendList(int capacity, int buffersEach) {
    super(capacity, buffersEach);
  }

  @Override
  public SendList add(Opcode opcode, long id, int flags) {
    start(new SendRequest(opcode, id, flags));
    return this;
  }

  @Override
  public SendList buffer(long address, int length, int localKey) {
    append(address, length, localKey);
    return this;
  }

  @Override
  public SendList flag(int flags) {
    newest().flags |= flags;
    return this;
  }

  @Override
  public SendList immediate(int value) {
    newest().immediate = value;
    return this;
  }

  @Override
  public SendList remote(long address, int remoteKey) {
    newest().remoteAddress = address;
    newest().remoteKey = remoteKey;
    return this;
  }

  @Override
  public SendList operands(long operand, long swap) {
    newest().operand = operand;
    newest().swap = swap;
    return this;
  }

  @Override
  public SendList to(AddressHandle port, int queuePair, int queueKey) {
    SoftAddressHandle handle = (SoftAddressHandle) port;
    handle.checkOpen();
    newest().destination = handle;
    newest().destinationQueuePair = queuePair;
    newest().queueKey = queueKey;
    return this;
  }
}
