package io.nm4j.verbs.libibverbs;

import static io.nm4j.ffi.Native.MEMORY;
import static io.nm4j.verbs.libibverbs.CmStructs.SOCKADDR_IN;
import static io.nm4j.verbs.libibverbs.CmStructs.SOCKADDR_IN6;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.verbs.VerbsException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import org.jspecify.annotations.Nullable;

/** Converts to and from {@code sockaddr_in} and {@code sockaddr_in6}. */
final class SocketAddresses {
  private SocketAddresses() {}

  /** Returns a pointer to the address in its C form. */
  static long write(Arena arena, InetSocketAddress address) {
    InetAddress host = address.getAddress();
    if (host == null) {
      throw new VerbsException(
          VerbsException.EINVAL, "cannot find the address of " + address.getHostString());
    }
    int port = swap(address.getPort());
    Struct struct;
    if (host instanceof Inet6Address six) {
      struct = Struct.allocate(arena, SOCKADDR_IN6).set("sin6_family", CmConstants.AF_INET6);
      struct.set("sin6_port", port).set("sin6_scope_id", six.getScopeId());
      bytes(struct, "sin6_addr").copyFrom(MemorySegment.ofArray(host.getAddress()));
    } else {
      struct = Struct.allocate(arena, SOCKADDR_IN).set("sin_family", CmConstants.AF_INET);
      struct.set("sin_port", port);
      bytes(struct, "sin_addr").copyFrom(MemorySegment.ofArray(host.getAddress()));
    }
    return struct.address();
  }

  /** The address at a pointer, or null if it is not yet set. */
  static @Nullable InetSocketAddress read(long pointer) {
    Struct four = new Struct(SOCKADDR_IN, pointer);
    Struct six = new Struct(SOCKADDR_IN6, pointer);
    try {
      return switch (four.getInt("sin_family")) {
        case CmConstants.AF_INET ->
            new InetSocketAddress(
                InetAddress.getByAddress(bytes(four, "sin_addr").toArray(JAVA_BYTE)),
                swap(four.getInt("sin_port")));
        case CmConstants.AF_INET6 -> {
          byte[] host = bytes(six, "sin6_addr").toArray(JAVA_BYTE);
          int scope = six.getInt("sin6_scope_id");
          yield new InetSocketAddress(
              scope == 0
                  ? InetAddress.getByAddress(host)
                  : Inet6Address.getByAddress(null, host, scope),
              swap(six.getInt("sin6_port")));
        }
        default -> null;
      };
    } catch (UnknownHostException e) {
      throw new AssertionError("4 or 16 bytes are always an address", e);
    }
  }

  private static MemorySegment bytes(Struct struct, String member) {
    return MEMORY.asSlice(
        struct.address() + Layouts.offset(struct.layout(), member),
        Layouts.size(struct.layout(), member));
  }

  private static int swap(int port) {
    return Short.toUnsignedInt(Short.reverseBytes((short) port));
  }
}
