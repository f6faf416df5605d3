package io.nm4j.integration.containers;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.dockerjava.api.DockerClient;
import io.nm4j.integration.jobs.Command;
import io.nm4j.integration.release.Release;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import javax.tools.ToolProvider;

/** The image of docker/Dockerfile, built from the archive on a base made of this host's files. */
record Image(DockerClient engine, String base, String name) implements AutoCloseable {
  private static final String DOCKERFILE = "docker/Dockerfile";

  /** The two build contexts, as tar files. */
  record Inputs(Path base, Path tool) {
    static Inputs prepare(Path directory) throws IOException, InterruptedException {
      Path base = directory.resolve("base");
      Files.createDirectories(base.resolve(DOCKERFILE).getParent());
      Files.writeString(base.resolve(DOCKERFILE), "FROM scratch\nADD files.tar /\n");
      String script = Path.of("base-image").toAbsolutePath().toString();
      Command.run(base, List.of(script, Release.JDK.toString(), "files.tar")).succeeded();

      // Compiled here, because an emulated guest would take long over it in every container.
      Path tool = Release.unpack(directory);
      String[] javac = {"-proc:none", tool.resolve("examples/TwoWayStream.java").toString()};
      assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, javac)).isZero();
      return new Inputs(pack(base), pack(tool));
    }

    private static Path pack(Path context) throws IOException, InterruptedException {
      Path tar = Path.of(context + ".tar");
      Command.run(context, List.of("tar", "-cf", tar.toString(), "--mode=a+rX", ".")).succeeded();
      return tar;
    }
  }

  static Image build(DockerClient engine, Inputs inputs) throws IOException {
    String name = "nm4j-test-" + UUID.randomUUID();
    var image = new Image(engine, name + "-base", name);
    image.build(inputs.base, image.base);
    image.build(inputs.tool, name);
    return image;
  }

  private void build(Path context, String tag) throws IOException {
    try (InputStream tar = Files.newInputStream(context)) {
      engine
          .buildImageCmd(tar)
          .withDockerfilePath(DOCKERFILE)
          .withBuildArg("BASE", base)
          .withPull(false)
          .withNetworkMode("host")
          .withTags(Set.of(tag))
          .start()
          .awaitImageId();
    }
  }

  @Override
  public void close() {
    engine.removeImageCmd(name).withForce(true).exec();
    engine.removeImageCmd(base).withForce(true).exec();
  }
}
