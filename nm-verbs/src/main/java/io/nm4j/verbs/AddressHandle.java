package io.nm4j.verbs;

/** A destination for datagrams. It must stay open until the sends that name it have completed. */
public interface AddressHandle extends Resource {}
