package io.nm4j.core.setting;

import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The value of a setting that chooses interfaces, ports or addresses: names, patterns such as
 * {@code mlx5_*}, and subnets. A term that starts with {@code !} excludes. A {@code ^} excludes its
 * term and all that follow, as it does for UCX and NCCL. Immutable.
 */
public record NetworkFilter(List<Term> included, List<Term> excluded) {
  public static final NetworkFilter ALL = new NetworkFilter(List.of(), List.of());

  /** One name, pattern or subnet, in lower case. */
  public record Term(String text, @Nullable Subnet subnet) {
    /** Whether it is neither a pattern nor a subnet. */
    public boolean isLiteral() {
      return subnet == null && !text.contains("*") && !text.contains("?");
    }

    /** Whether it matches something that has these names and addresses. */
    public boolean matches(List<String> names, List<InetAddress> addresses) {
      if (subnet != null) {
        return addresses.stream().anyMatch(subnet::contains);
      }
      String regex =
          text.chars()
              .mapToObj(
                  c -> c == '*' ? ".*" : c == '?' ? "." : Pattern.quote(Character.toString(c)))
              .collect(Collectors.joining());
      var glob = Pattern.compile(regex, Pattern.CASE_INSENSITIVE).asMatchPredicate();
      return names.stream().anyMatch(glob)
          || addresses.stream().map(InetAddress::getHostAddress).anyMatch(glob);
    }
  }

  /**
   * Reads terms that are separated by commas or spaces.
   *
   * @throws IllegalArgumentException if one is empty, or a malformed subnet
   */
  public static NetworkFilter parse(String text) {
    List<Term> included = new ArrayList<>();
    List<Term> excluded = new ArrayList<>();
    boolean restExcluded = false;
    for (String word : Units.words(text)) {
      restExcluded |= word.startsWith("^");
      String name = word.startsWith("^") || word.startsWith("!") ? word.substring(1) : word;
      if (name.isEmpty()) {
        throw new IllegalArgumentException("a name must follow " + word + " with no space");
      }
      Term term = new Term(name, name.contains("/") ? Subnet.parse(name) : null);
      (restExcluded || word.startsWith("!") ? excluded : included).add(term);
    }
    return new NetworkFilter(List.copyOf(included), List.copyOf(excluded));
  }

  /** Whether it includes this word and nothing else. */
  public boolean includesOnly(String word) {
    return included.size() == 1 && included.getFirst().text.equals(word);
  }

  public boolean excludes(List<String> names, List<InetAddress> addresses) {
    return excluded.stream().anyMatch(term -> term.matches(names, addresses));
  }

  /** A filter that includes nothing, or {@code auto}, accepts all that it does not exclude. */
  public boolean accepts(List<String> names, List<InetAddress> addresses) {
    return !excludes(names, addresses)
        && (included.isEmpty()
            || includesOnly("auto")
            || included.stream().anyMatch(term -> term.matches(names, addresses)));
  }

  @Override
  public String toString() {
    return Stream.concat(
            included.stream().map(Term::text), excluded.stream().map(term -> "!" + term.text))
        .collect(Collectors.joining(","));
  }
}
