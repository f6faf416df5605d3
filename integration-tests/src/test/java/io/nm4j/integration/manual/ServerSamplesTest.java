package io.nm4j.integration.manual;

import static io.nm4j.integration.contract.Cluster.PATIENCE;
import static io.nm4j.integration.contract.Cluster.awaitThat;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Connection;
import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeUrl;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.PeerJvm;
import io.nm4j.integration.contract.PeerProgram;
import io.nm4j.integration.jobs.Command;
import java.lang.reflect.AccessibleObject;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/**
 * Runs the servers that the manual and the Javadoc show, past a lost caller and a thousand more.
 */
@Tag("full")
class ServerSamplesTest {
  private static final int CALLERS = 1000;
  private static final int CALLER_NODES = 8;

  private final Cluster cluster = new Cluster(_ -> Map.of("drivers", "tcp"), 1);
  private final Node server = cluster.node();
  private final List<Node> callers =
      IntStream.range(0, CALLER_NODES).mapToObj(_ -> cluster.node()).toList();

  @TempDir Path directory;

  /** Makes a call of each kind whose answer is too large to leave unasked, and never asks. */
  public static final class NeverReads implements PeerProgram {
    @Override
    public void run(Node node, Gate gate, List<String> arguments) {
      byte[] request = new byte[1 << 20];
      Mono<Void> sent =
          arguments.contains("tag")
              ? gate.send(1, request)
              : node.connect(NodeUrl.parse(arguments.getLast()), "echo")
                  .flatMap(c -> c.send(request));
      sent.thenReturn("sent").subscribe(System.out::println);
    }
  }

  @AfterEach
  void close() {
    cluster.close();
  }

  @Test
  void theEchoServiceOfTheManual() throws Exception {
    start(between("docs/using/services.md", "// The server, with", "// The client"));
    assertEchoService();
  }

  @Test
  void theEchoServiceOfTheJavadoc() throws Exception {
    String snippet =
        between("reactor-api/src/main/java/io/nm4j/Connection.java", "{@snippet :", " * }\n");
    start(snippet.replaceAll("(?m)^ \\*", ""));
    assertEchoService();
  }

  @Test
  void theServerOnTags() throws Exception {
    start(
        between("docs/using/embedding.md", "server.url().encode());", "}\n")
            .replace("server.", "node."));
    loseACaller("tag");

    var answers =
        Flux.range(0, CALLERS)
            .flatMap(
                call -> {
                  Gate gate = callers.get(call % CALLER_NODES).gate(server.url());
                  return gate.send(1, request(call)).then(gate.receiveOne(2));
                },
                CALLERS)
            .map(answer -> answer.bytes().length);

    assertThat(answers.collectList().block(PATIENCE))
        .containsExactlyInAnyOrderElementsOf(
            IntStream.range(0, CALLERS).mapToObj(call -> request(call).length).toList());
  }

  private void assertEchoService() {
    // The sample may not be listening yet.
    connect(0).retryWhen(Retry.backoff(20, Duration.ofMillis(10))).block(PATIENCE).close();
    loseACaller("connection");

    // All stay open, so that a server which takes only so many at a time leaves some unanswered.
    List<Connection> open =
        Flux.range(0, CALLERS).flatMap(this::connect, CALLERS).collectList().block(PATIENCE);
    var answered =
        Flux.range(0, CALLERS)
            .flatMap(
                call ->
                    open.get(call)
                        .send(request(call))
                        .then(open.get(call).receiveOne())
                        .doOnNext(answer -> assertThat(answer.bytes()).isEqualTo(request(call))),
                CALLERS);

    assertThat(answered.count().block(PATIENCE)).isEqualTo(CALLERS);
  }

  private Mono<Connection> connect(int call) {
    return callers.get(call % CALLER_NODES).connect(server.url(), "echo");
  }

  private void loseACaller(String kind) {
    PeerJvm caller = cluster.peer();
    caller.run(NeverReads.class, server.url(), kind, server.url().encode());
    assertThat(caller.readLine()).isEqualTo("sent");
    caller.kill();
    awaitThat("the caller is lost", () -> server.counters().getOrDefault("events.lost", 0L) == 1);
  }

  private static byte[] request(int call) {
    return new byte[call % 100 == 0 ? 100_000 + call : call];
  }

  /** The lines after that which holds {@code start}, up to {@code end}. */
  private static String between(String file, String start, String end) throws Exception {
    String text = Files.readString(Command.ROOT.resolve(file));
    assertThat(text).contains(start);
    int from = text.indexOf('\n', text.indexOf(start));
    return text.substring(from, text.indexOf(end, from));
  }

  /** Runs the code on the server's node, in a thread that ends when the node closes. */
  private void start(String code) throws Exception {
    Sample sample = Sample.on("server", "```java\n" + code + "\n```").getFirst();
    var options =
        List.of(
            "-proc:none", "-d", directory.toString(), "-cp", System.getProperty("java.class.path"));
    var javac = ToolProvider.getSystemJavaCompiler();
    assertThat(javac.getTask(null, null, null, options, null, List.of(sample)).call()).isTrue();

    try (var loader = new URLClassLoader(new URL[] {directory.toUri().toURL()})) {
      Class<?> type = loader.loadClass(sample.className());
      var constructor = type.getDeclaredConstructor();
      var node = type.getDeclaredField("node");
      var run = type.getDeclaredMethod("run");
      AccessibleObject.setAccessible(new AccessibleObject[] {constructor, node, run}, true);
      Object instance = constructor.newInstance();
      node.set(instance, server);
      Thread.ofPlatform().daemon().start(new FutureTask<>(() -> run.invoke(instance)));
    }
  }
}
