package io.nm4j.udconnect.mad;

/** What a request is about. Agents register by it. The classes are in the vendor range. */
public record Topic(int managementClass, int attribute) {}
