package io.nm4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.netty.handler.ssl.SslContextBuilder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.Http11SslContextSpec;
import reactor.netty.http.Http2SslContextSpec;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.tcp.SslProvider.GenericSslContextSpec;

@ExtendWith(LeakCheck.class)
class ReactorNettyTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private final Nm4jLoopResources serverLoops = Nm4jLoopResources.create(Driver.SHM.config, 2);
  private final Nm4jLoopResources clientLoops = Nm4jLoopResources.create(Driver.SHM.config, 1);
  private final Set<String> drivers = ConcurrentHashMap.newKeySet();
  private DisposableServer server;

  @AfterEach
  void dispose() {
    server.disposeNow(PATIENCE);
    clientLoops.disposeLater(Duration.ZERO, PATIENCE).block(PATIENCE);
    serverLoops.close();
    assertThat(serverLoops.onServer(false).isTerminated()).isTrue();
    assertThat(drivers).containsExactly("shm");
  }

  @ParameterizedTest
  @CsvSource({
    "HTTP11, false, HTTP/1.1",
    "HTTP11, true, HTTP/1.1",
    "H2C, false, HTTP/2.0",
    "H2, true, HTTP/2.0"
  })
  void aLargeBodyIsEchoed(HttpProtocol protocol, boolean secure, String version) throws Exception {
    byte[] body = new byte[3 << 20];
    new SplittableRandom(1).nextBytes(body);
    byte[] echo =
        start(protocol, secure)
            .post()
            .uri("/echo")
            .send(Mono.just(Unpooled.wrappedBuffer(body)))
            .responseSingle(
                (response, content) -> {
                  assertThat(response.responseHeaders().get("version")).isEqualTo(version);
                  return content.asByteArray();
                })
            .block(PATIENCE);
    assertThat(echo).isEqualTo(body);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void webSocketFramesAreEchoedInOrder(boolean secure) throws Exception {
    Flux<String> words = Flux.range(0, 1000).map(i -> "word " + i);
    List<String> echoes =
        start(HttpProtocol.HTTP11, secure)
            .websocket()
            .uri("/ws")
            .handle(
                (in, out) ->
                    in.receive()
                        .asString()
                        .take(1000)
                        .mergeWith(out.sendString(words).then().cast(String.class)))
            .collectList()
            .block(PATIENCE);
    assertThat(echoes).isEqualTo(words.collectList().block());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFileIsServed(boolean secure, @TempDir Path directory) throws Exception {
    byte[] content = new byte[(2 << 20) + 3];
    new SplittableRandom(2).nextBytes(content);
    Path file = Files.write(directory.resolve("file"), content);
    HttpClient client = start(HttpProtocol.HTTP11, secure);
    assertThat(
            client
                .headers(headers -> headers.set("file", file.toString()))
                .get()
                .uri("/file")
                .responseContent()
                .aggregate()
                .asByteArray()
                .block(PATIENCE))
        .isEqualTo(content);
  }

  /** The client names a host, so Netty's DNS resolver registers its channel on an nm4j loop. */
  private HttpClient start(HttpProtocol protocol, boolean secure) throws Exception {
    HttpServer http =
        HttpServer.create()
            .runOn(serverLoops)
            .host("localhost")
            .protocol(protocol)
            .doOnChannelInit((_, channel, _) -> drivers.add(((Nm4jSocketChannel) channel).driver()))
            .route(
                routes ->
                    routes
                        .post(
                            "/echo",
                            (request, response) ->
                                response
                                    .header("version", request.protocol())
                                    .send(request.receive().retain()))
                        .get(
                            "/file",
                            (request, response) ->
                                response.sendFile(Path.of(request.requestHeaders().get("file"))))
                        .ws("/ws", (in, out) -> out.sendString(in.receive().asString())));
    HttpClient client = HttpClient.newConnection().runOn(clientLoops).protocol(protocol);
    if (secure) {
      var certificate = Certificates.localhost();
      var keys = certificate.toKeyManagerFactory();
      boolean second = protocol == HttpProtocol.H2;
      GenericSslContextSpec<SslContextBuilder> own =
          second ? Http2SslContextSpec.forServer(keys) : Http11SslContextSpec.forServer(keys);
      GenericSslContextSpec<SslContextBuilder> trusting =
          second ? Http2SslContextSpec.forClient() : Http11SslContextSpec.forClient();
      http = http.secure(spec -> spec.sslContext(own));
      client =
          client.secure(
              spec ->
                  spec.sslContext(
                      trusting.configure(
                          builder -> builder.trustManager(certificate.getCertificate()))));
    }
    server = http.bindNow(PATIENCE);
    return client.host("localhost").port(server.port());
  }
}
