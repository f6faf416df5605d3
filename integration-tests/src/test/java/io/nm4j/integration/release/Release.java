package io.nm4j.integration.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.integration.jobs.Command;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.xml.xpath.XPathExpressionException;
import javax.xml.xpath.XPathFactory;
import javax.xml.xpath.XPathNodes;
import org.xml.sax.InputSource;

/** The files of a release, which this build made before it came to this module. */
public final class Release {
  public static final Path JDK = Path.of(System.getProperty("java.home"));
  static final String VERSION = System.getProperty("release.version");

  private Release() {}

  /** Unpacks the tool's archive, and returns the directory that it held. */
  public static Path unpack(Path directory) throws IOException, InterruptedException {
    Path archive = built("nm-cli", "nm4j-" + VERSION + ".tar.gz");
    String unpack = "umask 022 && tar -xzf \"$0\"";
    Command.run(directory, List.of("sh", "-c", unpack, archive.toString())).succeeded();
    return directory.resolve("nm4j-" + VERSION);
  }

  static Path jar(String module, String suffix) {
    String name = module.equals("nm-cli") ? module : module + "-" + VERSION;
    return built(module, name + suffix + ".jar");
  }

  /** The modules whose versions a pom manages. */
  static List<String> managedBy(String pom) throws XPathExpressionException {
    var modules = new ArrayList<String>();
    XPathFactory.newInstance()
        .newXPath()
        .evaluateExpression(
            "//*[name()='dependencyManagement']/*/*[*='io.nm4j']/*[name()='artifactId']",
            new InputSource(Command.ROOT.resolve(pom).toUri().toString()),
            XPathNodes.class)
        .forEach(name -> modules.add(name.getTextContent()));
    return modules;
  }

  private static Path built(String module, String name) {
    Path file = Command.ROOT.resolve(module, "target", name);
    assertThat(file).as("a file that \"mvn package -Pfull\" makes").isRegularFile();
    return file;
  }
}
