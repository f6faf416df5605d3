package io.nm4j.udconnect.mad;

/** The key by which agents register. The management classes are in the vendor range. */
public record MadAttribute(int managementClass, int id) {}
