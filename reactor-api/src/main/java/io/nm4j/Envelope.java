package io.nm4j;

/**
 * What a probe or a receive into a segment tells of a message. Immutable.
 *
 * @param tag the tag that it was sent with
 * @param source the gate that it came from
 * @param length its size in bytes
 */
public record Envelope(long tag, Gate source, long length) {}
