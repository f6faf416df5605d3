package io.nm4j.ranks;

/**
 * Describes a message of a {@link World}. Immutable.
 *
 * @param source the rank that sent it
 * @param tag its tag
 * @param length its length in bytes
 */
public record Status(int source, long tag, long length) {}
