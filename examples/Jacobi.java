import io.nm4j.ranks.Op;
import io.nm4j.ranks.World;
import java.nio.ByteBuffer;
import java.util.Locale;
import reactor.core.publisher.Mono;

/**
 * Solves Laplace's equation on a square by Jacobi iteration. Each rank has a band of rows, and
 * trades its outer rows with its neighbours in every sweep.
 *
 * <pre>nm4j run -n 4 examples/Jacobi.java [POINTS]</pre>
 *
 * <p>The edge is held at x² - y², which is then the exact solution inside too. The answer is the
 * same on any number of ranks.
 */
public class Jacobi {
  static final double TOLERANCE = 1e-9;
  static final int SWEEPS_PER_CHECK = 50;

  final World world;
  final int points;
  final int firstRow;
  final int rows;

  /** This rank's rows are 1 to {@code rows}. Around them is a halo, or the edge of the square. */
  double[][] grid;

  double[][] next;

  public static void main(String[] args) {
    if (args.length > 1 || (args.length == 1 && !args[0].matches("[1-9]\\d{0,4}"))) {
      System.err.println("usage: nm4j run -n N examples/Jacobi.java [POINTS]");
      System.exit(2);
    }
    int points = args.length == 0 ? 64 : Integer.parseInt(args[0]);
    try (World job = World.join();
        World working = job.split(job.rank() < points ? 0 : 1, job.rank()).block()) {
      if (job.rank() < points) { // Any further ranks would have no row.
        new Jacobi(working, points).solve();
      }
    }
  }

  Jacobi(World world, int points) {
    this.world = world;
    this.points = points;
    firstRow = (int) ((long) points * world.rank() / world.size());
    rows = (int) ((long) points * (world.rank() + 1) / world.size()) - firstRow;
    grid = startingGrid();
    next = startingGrid();
  }

  void solve() {
    int sweeps = 0;
    double change;
    do {
      double local = 0;
      for (int i = 0; i < SWEEPS_PER_CHECK; i++, sweeps++) {
        exchangeHalos();
        local = sweep();
      }
      change = world.allReduce(new double[] {local}, Op.MAX).block()[0];
    } while (change > TOLERANCE);

    double[] error = world.reduce(new double[] {error()}, Op.MAX, 0).block();
    if (world.rank() == 0) {
      System.out.printf(
          Locale.ROOT,
          "%d x %1$d points: %d sweeps, largest error %.3e%n",
          points,
          sweeps,
          error[0]);
    }
  }

  /** Shifts rows down and up, both at once. */
  void exchangeHalos() {
    int above = world.rank() > 0 ? world.rank() - 1 : World.NO_RANK;
    int below = world.rank() + 1 < world.size() ? world.rank() + 1 : World.NO_RANK;
    Mono.when(
            shift(grid[rows], below, grid[0], above), shift(grid[1], above, grid[rows + 1], below))
        .block();
  }

  /** At the edge of the square nothing arrives, and the row stays as it is. */
  Mono<byte[]> shift(double[] row, int destination, double[] halo, int source) {
    ByteBuffer bytes = ByteBuffer.allocate(row.length * Double.BYTES);
    bytes.asDoubleBuffer().put(row);
    return world
        .sendReceive(bytes.array(), destination, source)
        .doOnNext(
            in -> ByteBuffer.wrap(in).asDoubleBuffer().get(halo, 0, in.length / Double.BYTES));
  }

  /** Replaces each point by the mean of its neighbours, and returns the largest change. */
  double sweep() {
    double change = 0;
    for (int i = 1; i <= rows; i++) {
      for (int j = 1; j <= points; j++) {
        next[i][j] = (grid[i - 1][j] + grid[i + 1][j] + grid[i][j - 1] + grid[i][j + 1]) / 4;
        change = Math.max(change, Math.abs(next[i][j] - grid[i][j]));
      }
    }
    double[][] old = grid;
    grid = next;
    next = old;
    return change;
  }

  double error() {
    double error = 0;
    for (int i = 1; i <= rows; i++) {
      for (int j = 1; j <= points; j++) {
        error = Math.max(error, Math.abs(grid[i][j] - exact(firstRow + i, j)));
      }
    }
    return error;
  }

  double[][] startingGrid() {
    double[][] start = new double[rows + 2][points + 2];
    for (int i = 0; i < rows + 2; i++) {
      for (int j = 0; j < points + 2; j++) {
        int row = firstRow + i;
        boolean edge = row == 0 || row == points + 1 || j == 0 || j == points + 1;
        start[i][j] = edge ? exact(row, j) : 0;
      }
    }
    return start;
  }

  double exact(int row, int column) {
    double x = column / (points + 1.0);
    double y = row / (points + 1.0);
    return x * x - y * y;
  }
}
