package io.nm4j.integration.manual;

import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.SimpleJavaFileObject;

/**
 * A block of Java on a page, as a source file whose line numbers are the page's.
 *
 * <p>A block with a {@code main} is compiled as it stands. Any other is the body of a method, with
 * {@link #IMPORTS} and {@link #GIVEN} in scope. A comment on the line before it can add to both:
 *
 * <pre>{@code <!-- given: import java.sql.Date; Date today; boolean done() { return true; } -->}
 * </pre>
 */
final class Sample extends SimpleJavaFileObject {
  private static final String IMPORTS =
      "import module java.base; import static java.nio.charset.StandardCharsets.UTF_8;"
          + " import io.nm4j.*; import io.nm4j.ranks.*;"
          + " import reactor.core.publisher.*; import reactor.core.scheduler.*;"
          + " import reactor.util.retry.Retry;";
  private static final String GIVEN = "Node node; Gate gate; World world; long tag;";

  private static final Pattern BLOCK =
      Pattern.compile(
          "(?:<!-- given:(?<given>[^\\n]*)-->\\n\\s*)?^ *```java\\b[^\\n]*\\n(?<code>.*?)^ *```",
          Pattern.MULTILINE | Pattern.DOTALL);
  private static final Pattern IMPORT = Pattern.compile("\\bimport (?:static |module )?[\\w.*]+;");

  private final String page;
  private final String className;
  private final String source;

  private Sample(String page, long linesBefore, String given, String code) {
    String name = page.replaceAll("\\W", "_") + "_" + linesBefore;
    super(URI.create("sample:/" + name + ".java"), Kind.SOURCE);
    this.page = page;
    className = name;
    String body = "\n".repeat((int) linesBefore) + code;
    source = code.contains("void main(") ? body : wrap(name, given, body);
  }

  static List<Sample> on(String page, String markdown) {
    var samples = new ArrayList<Sample>();
    for (Matcher block = BLOCK.matcher(markdown); block.find(); ) {
      long linesBefore = markdown.substring(0, block.start("code")).lines().count();
      String given = block.group("given") == null ? "" : block.group("given");
      samples.add(new Sample(page, linesBefore, given, block.group("code")));
    }
    return samples;
  }

  String page() {
    return page;
  }

  String className() {
    return className;
  }

  @Override
  public CharSequence getCharContent(boolean ignoreEncodingErrors) {
    return source;
  }

  private static String wrap(String name, String given, String body) {
    String type =
        "class %s { %s %s void run() throws Exception {%s}}".formatted(name, GIVEN, given, body);
    List<String> imports = IMPORT.matcher(type).results().map(MatchResult::group).toList();
    return IMPORTS + String.join("", imports) + IMPORT.matcher(type).replaceAll("");
  }
}
