package io.nm4j.spring;

import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** What the property {@code nm4j.netty} can put on nm4j. */
enum NettyUse {
  WEBFLUX,
  WEBCLIENT,
  GRPC_SERVER,
  GRPC_CLIENT;

  /** YAML reads {@code on} and {@code yes} as {@code true}. */
  static Set<NettyUse> parse(List<String> words) {
    Set<NettyUse> uses = EnumSet.noneOf(NettyUse.class);
    for (String word : words) {
      switch (word.strip().toLowerCase(Locale.ROOT).replace('_', '-')) {
        case "all", "true" -> uses.addAll(EnumSet.allOf(NettyUse.class));
        case "", "none", "false" -> {}
        case "webflux" -> uses.add(WEBFLUX);
        case "webclient", "web-client" -> uses.add(WEBCLIENT);
        case "grpc-server" -> uses.add(GRPC_SERVER);
        case "grpc-client" -> uses.add(GRPC_CLIENT);
        default ->
            throw new IllegalArgumentException(
                "bad value \"%s\" for nm4j.netty; give all, or a list from webflux, webclient, grpc-server and grpc-client"
                    .formatted(word));
      }
    }
    return uses;
  }
}
