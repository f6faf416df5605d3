package io.nm4j.core.spi;

import io.nm4j.core.wire.Contact;

/**
 * The result of looking up a fixed address. Immutable.
 *
 * @param address the one of its name's addresses that answered
 */
@SuppressWarnings({"ArrayRecordComponent", "exports"}) // Never compared. Its callers read URLs.
public record FoundNode(Contact contact, byte[] address) {}
