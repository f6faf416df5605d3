package greeter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.SpringApplication;
import org.springframework.grpc.server.lifecycle.GrpcServerLifecycle;

class GreeterTest {
  @Test
  @Timeout(180)
  void theClientGetsBothAnswers() {
    PrintStream console = System.out;
    var printed = new ByteArrayOutputStream();
    try (var server =
        SpringApplication.run(Greeter.class, "--server.port=0", "--spring.grpc.server.port=0")) {
      System.setOut(new PrintStream(printed, true, UTF_8));
      Greeter.main(
          new String[] {
            "--spring.profiles.active=client",
            "--server.port=" + server.getEnvironment().getProperty("local.server.port"),
            "--spring.grpc.server.port=" + server.getBean(GrpcServerLifecycle.class).getPort()
          });
    } finally {
      System.setOut(console);
    }
    assertThat(printed.toString(UTF_8)).contains("HTTP: hello, world", "gRPC: SERVING");
  }
}
