package io.nm4j.cli.doctor;

import io.nm4j.cli.doctor.Finding.Severity;
import io.nm4j.cli.report.Amounts;
import io.nm4j.cli.report.OutputFields;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/**
 * The results of the checks, as text and as JSON. Each section is printed at once, so that the
 * output shows which check hangs in a device. Findings may come from any thread.
 */
final class DoctorReport {
  private final PrintWriter text;
  private final OutputFields json = new OutputFields();
  private final List<Finding> findings = new ArrayList<>();

  DoctorReport(PrintWriter text) {
    this.text = text;
  }

  void section(String title, List<String> lines) {
    text.println(title);
    lines.forEach(line -> text.println("  " + line));
    text.println();
    text.flush();
  }

  void put(String field, Object value) {
    json.with(field, value);
  }

  synchronized void add(Finding finding) {
    if (!findings.contains(finding)) {
      findings.add(finding);
    }
  }

  void add(Severity severity, String what, String remedy) {
    add(new Finding(severity, what, remedy));
  }

  void badSetting(Severity severity, String error) {
    add(Finding.of(severity, error, "correct that setting"));
  }

  /** The worst first. */
  synchronized List<Finding> findings() {
    return findings.stream().sorted(Comparator.comparing(Finding::severity).reversed()).toList();
  }

  boolean isHealthy() {
    return count(Severity.PROBLEM) == 0;
  }

  /** Prints the findings, and returns everything as JSON. */
  OutputFields finish() {
    List<OutputFields> all = new ArrayList<>();
    for (Finding finding : findings()) {
      text.printf(
          "%s: %s%n  remedy: %s%n",
          finding.severity().name().toLowerCase(Locale.ROOT), finding.text(), finding.remedy());
      all.add(
          new OutputFields()
              .with("severity", finding.severity())
              .with("text", finding.text())
              .with("remedy", finding.remedy()));
    }
    text.printf(
        "%s, %s%n",
        Amounts.count(count(Severity.PROBLEM), "problem"),
        Amounts.count(count(Severity.WARNING), "warning"));
    text.flush();
    return new OutputFields().with("ok", isHealthy()).with("findings", all).withAll(json);
  }

  private long count(Severity severity) {
    return findings().stream().filter(finding -> finding.severity() == severity).count();
  }
}
