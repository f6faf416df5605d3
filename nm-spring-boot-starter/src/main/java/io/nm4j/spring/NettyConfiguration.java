package io.nm4j.spring;

import io.grpc.ManagedChannelBuilder;
import io.grpc.ServerBuilder;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.EventLoopGroup;
import io.nm4j.NodeConfig;
import io.nm4j.netty.Nm4jLoopResources;
import io.nm4j.netty.Nm4jServerSocketChannel;
import io.nm4j.netty.Nm4jSocketChannel;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.http.client.autoconfigure.reactive.ClientHttpConnectorBuilderCustomizer;
import org.springframework.boot.http.client.reactive.ClientHttpConnectorBuilder;
import org.springframework.boot.http.client.reactive.ReactorClientHttpConnectorBuilder;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.boot.web.server.WebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.grpc.client.GrpcChannelBuilderCustomizer;
import org.springframework.grpc.server.ServerBuilderCustomizer;

/**
 * Puts what {@code nm4j.netty} names on one set of event loops. Whatever it names and cannot move
 * is an error, since it would otherwise stay on TCP and admit callers with no secret.
 */
@Configuration(proxyBeanMethods = false)
class NettyConfiguration {
  @Bean
  Choice nm4jNettyChoice(Environment environment, NodeConfig config) {
    return new Choice(new Nm4jProperties(environment).nettyUses(), config);
  }

  /** Owns the loops. It is made before the servers and clients on them, and so is closed after. */
  static final class Choice implements AutoCloseable {
    private final Set<NettyUse> uses;
    private final @Nullable Nm4jLoopResources loops;

    Choice(Set<NettyUse> uses, NodeConfig config) {
      this.uses = uses;
      loops = uses.isEmpty() ? null : Nm4jLoopResources.create(config);
    }

    Nm4jLoopResources loops() {
      return Objects.requireNonNull(loops);
    }

    @Override
    public void close() {
      if (loops != null) {
        loops.close();
      }
    }

    /**
     * Whether to move a builder that is the wanted kind. gRPC's in-process transport stays as it
     * is.
     */
    boolean moves(NettyUse use, Object builder, String wanted) {
      String type = builder.getClass().getName();
      if (!uses.contains(use) || type.startsWith("io.grpc.inprocess.")) {
        return false;
      }
      for (Class<?> each = builder.getClass(); each != null; each = each.getSuperclass()) {
        if (each.getName().equals(wanted)) {
          return true;
        }
      }
      throw new IllegalStateException(
          "nm4j.netty needs a %s, and the application has a %s".formatted(wanted, type));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(WebServerFactory.class)
  static class WebFlux {
    @Bean
    WebServerFactoryCustomizer<WebServerFactory> nm4jWebServer(Choice choice) {
      return factory -> {
        if (choice.moves(
            NettyUse.WEBFLUX,
            factory,
            "org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory")) {
          var netty = (NettyReactiveWebServerFactory) factory;
          // Spring's own loops would be applied last.
          netty.setResourceFactory(null);
          netty.addServerCustomizers(server -> server.runOn(choice.loops()));
        }
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(
      name = {
        "org.springframework.boot.http.client.reactive.ClientHttpConnectorBuilder",
        "org.springframework.web.reactive.function.client.WebClient"
      })
  static class WebClient {
    @Bean
    ClientHttpConnectorBuilderCustomizer<ClientHttpConnectorBuilder<?>> nm4jWebClient(
        Choice choice) {
      return builder ->
          choice.moves(
                  NettyUse.WEBCLIENT, builder, ReactorClientHttpConnectorBuilder.class.getName())
              ? ((ReactorClientHttpConnectorBuilder) builder)
                  .withHttpClientCustomizer(client -> client.runOn(choice.loops()))
              : builder;
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ServerBuilderCustomizer.class)
  static class GrpcServer {
    @Bean
    <T extends ServerBuilder<T>> ServerBuilderCustomizer<T> nm4jGrpcServer(Choice choice) {
      return builder -> {
        if (choice.moves(NettyUse.GRPC_SERVER, builder, "io.grpc.netty.NettyServerBuilder")) {
          EventLoopGroup group = choice.loops().onServer(false);
          ((NettyServerBuilder) (Object) builder)
              .channelType(Nm4jServerSocketChannel.class)
              .bossEventLoopGroup(group)
              .workerEventLoopGroup(group);
        }
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(GrpcChannelBuilderCustomizer.class)
  static class GrpcClient {
    @Bean
    <T extends ManagedChannelBuilder<T>> GrpcChannelBuilderCustomizer<T> nm4jGrpcClient(
        Choice choice) {
      return (_, builder) -> {
        if (choice.moves(NettyUse.GRPC_CLIENT, builder, "io.grpc.netty.NettyChannelBuilder")) {
          ((NettyChannelBuilder) (Object) builder)
              .channelType(Nm4jSocketChannel.class, InetSocketAddress.class)
              .eventLoopGroup(choice.loops().onServer(false));
        }
      };
    }
  }
}
