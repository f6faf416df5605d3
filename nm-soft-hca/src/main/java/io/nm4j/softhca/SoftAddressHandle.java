package io.nm4j.softhca;

import io.nm4j.verbs.AddressHandle;

/** A datagram's destination. A send that is still queued when it closes fails. */
final class SoftAddressHandle extends SoftResource implements AddressHandle {
  final SoftDomain domain;
  final SoftPort.Path path;

  SoftAddressHandle(SoftDomain domain, SoftPort.Path path) {
    super(domain.device, "an address handle");
    this.domain = domain;
    this.path = path;
  }
}
