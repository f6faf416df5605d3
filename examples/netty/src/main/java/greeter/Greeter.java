package greeter;

import io.grpc.BindableService;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.protobuf.services.HealthStatusManager;
import java.time.Duration;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Profile;
import org.springframework.grpc.client.GrpcChannelFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;

/**
 * An HTTP endpoint, gRPC's health service, and a client of both. No line here names nm4j:
 * application.yml does.
 */
@SpringBootApplication
@RestController
public class Greeter {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  public static void main(String[] arguments) {
    var context = SpringApplication.run(Greeter.class, arguments);
    if (context.getEnvironment().matchesProfiles("client")) {
      context.close();
    }
  }

  @GetMapping("/hello/{name}")
  String hello(@PathVariable String name) {
    return "hello, " + name;
  }

  @Bean
  @Profile("client")
  ApplicationRunner calls(
      WebClient.Builder http,
      GrpcChannelFactory grpc,
      @Value("${server.port}") int httpPort,
      @Value("${spring.grpc.server.port}") int grpcPort) {
    return _ -> {
      String greeting =
          http.baseUrl("http://127.0.0.1:" + httpPort)
              .build()
              .get()
              .uri("/hello/world")
              .retrieve()
              .bodyToMono(String.class)
              .block(TIMEOUT);
      var health =
          HealthGrpc.newBlockingStub(grpc.createChannel("127.0.0.1:" + grpcPort))
              .withDeadlineAfter(TIMEOUT);
      IO.println("HTTP: " + greeting);
      IO.println("gRPC: " + health.check(HealthCheckRequest.getDefaultInstance()).getStatus());
    };
  }

  /** Spring starts a gRPC server only if the application has a service. */
  @Bean
  BindableService health() {
    return new HealthStatusManager().getHealthService();
  }
}
