package io.nm4j.benchmarks.report;

import io.nm4j.benchmarks.model.Placement;
import io.nm4j.benchmarks.model.Unit;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;

/**
 * A row's medians against message size as SVG, on logarithmic axes, with a panel for each
 * placement. A plotting library would need fonts installed to lay out its text; here the viewer
 * does that.
 */
final class Plot {
  private static final int PANEL_WIDTH = 470;
  private static final int HEIGHT = 390;
  private static final int LEFT = 70;
  private static final int RIGHT = PANEL_WIDTH - 25;
  private static final int TOP = 35;
  private static final int BOTTOM = 300;
  private static final int LABEL_WIDTH = 40;
  private static final int LEGEND_COLUMNS = 3;

  /** Okabe and Ito's palette, which the colour-blind can tell apart. */
  private static final List<String> COLOURS =
      List.of("#0072b2", "#009e73", "#e69f00", "#d55e00", "#cc79a7", "#56b4e9", "#000000");

  private final RowStatistics row;
  private final Unit unit;
  private final int lowestDecade;
  private final int highestDecade;
  private final StringBuilder svg = new StringBuilder();

  private Plot(RowStatistics row) {
    this.row = row;
    unit = row.all().getFirst().unit();
    DoubleSummaryStatistics medians =
        row.all().stream().mapToDouble(Statistics::median).summaryStatistics();
    lowestDecade = (int) Math.floor(Math.log10(medians.getMin()));
    highestDecade = Math.max(lowestDecade + 1, (int) Math.ceil(Math.log10(medians.getMax())));
  }

  static boolean canPlot(RowStatistics row) {
    return row.sizes().size() > 1
        && row.sizes().getFirst() > 0
        && row.kept() > 0
        && row.all().stream().allMatch(figure -> figure.median() > 0 && !figure.emulated());
  }

  static String of(RowStatistics row) {
    return new Plot(row).draw();
  }

  private String draw() {
    List<Placement> placements = row.placements();
    int width = PANEL_WIDTH * placements.size();
    add(
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' font-family='sans-serif' font-size='12'>",
        width, HEIGHT, width, HEIGHT);
    add("<rect width='100%%' height='100%%' fill='white'/>");
    for (int i = 0; i < placements.size(); i++) {
      add("<g transform='translate(%d)'>", i * PANEL_WIDTH);
      axes(placements.get(i));
      for (String contender : row.contenders()) {
        curve(contender, placements.get(i));
      }
      add("</g>");
    }
    legend();
    add("</svg>");
    return svg.toString();
  }

  private void axes(Placement placement) {
    String title =
        row.name
            + (placement == Placement.ANY ? "" : ", cores " + Tables.name(placement))
            + (unit.moreIsBetter() ? " (higher is better)" : " (lower is better)");
    text((LEFT + RIGHT) / 2.0, TOP - 15, "middle", title);
    text(LEFT - 6, TOP - 15, "end", unit.symbol());
    for (int decade = lowestDecade; decade <= highestDecade; decade++) {
      double value = Math.pow(10, decade);
      add("<path d='M%d %.1fH%d' stroke='#ddd'/>", LEFT, y(value), RIGHT);
      text(LEFT - 6, y(value) + 4, "end", Numbers.brief(value));
    }
    double labelled = 0;
    for (long size : row.sizes()) {
      add("<path d='M%.1f %dV%d' stroke='#ddd'/>", x(size), TOP, BOTTOM);
      if (x(size) - labelled >= LABEL_WIDTH) {
        labelled = x(size);
        text(labelled, BOTTOM + 18, "middle", Numbers.size(size));
      }
    }
  }

  private void curve(String contender, Placement placement) {
    var points = new StringBuilder();
    for (long size : row.sizes()) {
      row.of(contender, size, placement)
          .ifPresent(
              figure -> {
                points.append(
                    String.format(Locale.ROOT, "%.1f,%.1f ", x(size), y(figure.median())));
                add(
                    "<circle cx='%.1f' cy='%.1f' r='3' fill='%s'/>",
                    x(size), y(figure.median()), colour(contender));
              });
    }
    add("<polyline points='%s' fill='none' %s/>", points.toString().strip(), stroke(contender));
  }

  private void legend() {
    List<String> contenders = row.contenders();
    for (int i = 0; i < contenders.size(); i++) {
      int x = LEFT + i % LEGEND_COLUMNS * 130;
      int y = BOTTOM + 45 + i / LEGEND_COLUMNS * 18;
      add("<path d='M%d %dh24' %s/>", x, y - 4, stroke(contenders.get(i)));
      text(x + 30, y, "start", contenders.get(i));
    }
  }

  private String stroke(String contender) {
    String style =
        contender.contains("nm4j")
            ? "stroke-width='2.5'"
            : "stroke-width='1.5' stroke-dasharray='5 3'";
    return "stroke='" + colour(contender) + "' " + style;
  }

  private String colour(String contender) {
    return COLOURS.get(row.contenders().indexOf(contender) % COLOURS.size());
  }

  private double x(long size) {
    double least = Math.log((double) row.sizes().getFirst());
    double most = Math.log((double) row.sizes().getLast());
    return LEFT + (RIGHT - LEFT) * (Math.log((double) size) - least) / (most - least);
  }

  private double y(double value) {
    return BOTTOM
        - (BOTTOM - TOP) * (Math.log10(value) - lowestDecade) / (highestDecade - lowestDecade);
  }

  private void text(double x, double y, String anchor, String text) {
    String escaped = text.replace("&", "&amp;").replace("<", "&lt;");
    add("<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>", x, y, anchor, escaped);
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private void add(String pattern, Object... values) {
    svg.append(String.format(Locale.ROOT, pattern, values)).append('\n');
  }
}
