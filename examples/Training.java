import static java.lang.foreign.MemorySegment.ofArray;

import io.nm4j.PeerLostException;
import io.nm4j.ranks.CollectiveException;
import io.nm4j.ranks.Op;
import io.nm4j.ranks.Type;
import io.nm4j.ranks.World;
import java.util.Arrays;
import java.util.Locale;
import java.util.SplittableRandom;

/**
 * Fits a linear model by data-parallel gradient descent. The last rank dies halfway, and the others
 * finish without it.
 *
 * <pre>nm4j run -n 4 --keep-going examples/Training.java</pre>
 */
public class Training {
  static final float[] TRUTH = {2, -3, 0.5f, 1};
  static final int STEPS = 200;
  static final int BATCH = 32;
  static final float LEARNING_RATE = 0.1f;

  public static void main(String[] args) {
    try (World job = World.join()) {
      World world = job;
      var samples = new SplittableRandom(job.rank());
      float[] weights = new float[TRUTH.length];
      float[] gradient = new float[TRUTH.length];
      for (int step = 0; step < STEPS; ) {
        if (step == STEPS / 2 && job.rank() > 0 && job.rank() == job.size() - 1) {
          Runtime.getRuntime().halt(1);
        }
        computeGradient(weights, samples, gradient);
        // A collective may succeed on one rank and fail on another, so they agree on the outcome.
        if (world.agree(average(world, gradient)).block()) {
          for (int i = 0; i < weights.length; i++) {
            weights[i] -= LEARNING_RATE * gradient[i];
          }
          step++;
        } else {
          world = world.shrink().block(); // It is closed with the job.
        }
      }
      if (world.rank() == 0) {
        System.out.printf(
            Locale.ROOT,
            "%d of %d ranks finished with the weights %.2f %.2f %.2f %.2f%n",
            world.size(),
            job.size(),
            weights[0],
            weights[1],
            weights[2],
            weights[3]);
      }
    }
  }

  /** Averages the gradients of all ranks in place, and returns whether that worked on this rank. */
  static boolean average(World world, float[] gradient) {
    try {
      world.allReduceInto(ofArray(gradient), ofArray(gradient), Type.FLOAT, Op.AVERAGE).block();
      return true;
    } catch (PeerLostException | CollectiveException e) {
      return false;
    }
  }

  /** The gradient of the squared error, over a batch of this rank's own samples. */
  static void computeGradient(float[] weights, SplittableRandom samples, float[] gradient) {
    Arrays.fill(gradient, 0);
    float[] x = new float[weights.length];
    for (int sample = 0; sample < BATCH; sample++) {
      float error = 0;
      for (int i = 0; i < x.length; i++) {
        x[i] = (float) samples.nextGaussian();
        error += (weights[i] - TRUTH[i]) * x[i];
      }
      for (int i = 0; i < x.length; i++) {
        gradient[i] += error * x[i] / BATCH;
      }
    }
  }
}
