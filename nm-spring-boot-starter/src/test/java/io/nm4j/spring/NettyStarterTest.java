package io.nm4j.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.grpc.BindableService;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.protobuf.services.HealthStatusManager;
import io.nm4j.netty.Nm4jSocketChannel;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.grpc.client.GrpcChannelFactory;
import org.springframework.grpc.server.lifecycle.GrpcServerLifecycle;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.netty.http.server.HttpServerRequest;

class NettyStarterTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  @RestController
  static class Application {
    @GetMapping("/driver")
    String driver(ServerHttpRequest request) {
      var driver = new AtomicReference<String>();
      ServerHttpRequestDecorator.<HttpServerRequest>getNativeRequest(request)
          .withConnection(
              connection -> driver.set(((Nm4jSocketChannel) connection.channel()).driver()));
      return driver.get();
    }

    @Bean
    BindableService health() {
      return new HealthStatusManager().getHealthService();
    }
  }

  @Test
  void onePropertyMovesWebFluxWebClientAndGrpc() {
    try (var server = start("all");
        var client = start("WebClient, grpc_client")) {
      String web =
          "http://localhost:"
              + server.getEnvironment().getProperty("local.server.port")
              + "/driver";
      assertThat(
              client
                  .getBean(WebClient.Builder.class)
                  .build()
                  .get()
                  .uri(web)
                  .retrieve()
                  .bodyToMono(String.class)
                  .block(PATIENCE))
          .isEqualTo("shm");
      assertThat(check(client, server)).isEqualTo(ServingStatus.SERVING);
      assertThatThrownBy(() -> check(client, client))
          .as("a server that was left on TCP")
          .hasStackTraceContaining("no Nm4jServerSocketChannel answered");
    }
  }

  @Test
  void anUnknownUseIsNamed() {
    assertThatThrownBy(() -> start("webflux, kafka"))
        .hasStackTraceContaining("bad value \"kafka\" for nm4j.netty");
  }

  private static ServingStatus check(
      ConfigurableApplicationContext from, ConfigurableApplicationContext to) {
    var channel =
        from.getBean(GrpcChannelFactory.class)
            .createChannel("127.0.0.1:" + to.getBean(GrpcServerLifecycle.class).getPort());
    return HealthGrpc.newBlockingStub(channel)
        .withDeadlineAfter(PATIENCE)
        .check(HealthCheckRequest.getDefaultInstance())
        .getStatus();
  }

  private static ConfigurableApplicationContext start(String uses) {
    return new SpringApplicationBuilder(Application.class)
        .run(
            "--nm4j.netty=" + uses,
            "--nm4j.secret=shared",
            "--server.address=127.0.0.1",
            "--server.port=0",
            "--spring.grpc.server.address=127.0.0.1",
            "--spring.grpc.server.port=0",
            "--spring.grpc.server.health.enabled=false",
            "--spring.main.banner-mode=off");
  }
}
