package io.katib4j.tune.internal.search;

import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.hipparchus.linear.ArrayRealVector;
import org.hipparchus.linear.EigenDecompositionSymmetric;
import org.hipparchus.linear.MatrixUtils;
import org.hipparchus.linear.RealMatrix;
import org.hipparchus.linear.RealVector;

/** The normal distribution that CMA-ES adapts, with the constants of Hansen's tutorial (2016). */
final class CmaState {
  private final int axes;
  private final double[] weights;
  private final double effective;
  private RealVector mean;
  private double sigma;
  private RealMatrix covariance;
  private RealMatrix root;
  private RealMatrix inverseRoot;
  private RealVector sigmaPath;
  private RealVector covariancePath;
  private double longest = 1;
  private double shortest = 1;
  private int generations;

  CmaState(double[] mean, double sigma, int population) {
    this.axes = mean.length;
    this.mean = new ArrayRealVector(mean);
    this.sigma = sigma;
    double[] raw =
        IntStream.range(0, population / 2)
            .mapToDouble(i -> StrictMath.log((population + 1) / 2.0 / (i + 1)))
            .toArray();
    double sum = Arrays.stream(raw).sum();
    this.weights = Arrays.stream(raw).map(weight -> weight / sum).toArray();
    this.effective = 1 / Arrays.stream(weights).map(weight -> weight * weight).sum();
    this.covariance = MatrixUtils.createRealIdentityMatrix(axes);
    this.root = covariance;
    this.inverseRoot = covariance;
    this.sigmaPath = new ArrayRealVector(axes);
    this.covariancePath = new ArrayRealVector(axes);
  }

  /** Draws a point, with the step size multiplied by {@code stretch}. */
  double[] sample(double stretch, RandomGenerator random) {
    double[] normal = new double[axes];
    Arrays.setAll(normal, i -> random.nextGaussian());
    return mean.add(root.operate(new ArrayRealVector(normal, false)).mapMultiply(sigma * stretch))
        .toArray();
  }

  /** Returns whether it has shrunk to a point or a line, and can learn no more. */
  boolean hasCollapsed() {
    return sigma * longest < 1e-9 || longest > 1e6 * shortest;
  }

  /** Moves towards the better half of a generation, which is given best first. */
  void update(List<double[]> ranked) {
    double sigmaRate = (effective + 2) / (axes + effective + 5);
    double pathRate = (4 + effective / axes) / (axes + 4 + 2 * effective / axes);
    double rankOneRate = 2 / ((axes + 1.3) * (axes + 1.3) + effective);
    double rankMuRate =
        Math.min(
            1 - rankOneRate,
            2 * (effective - 1.75 + 1 / effective) / ((axes + 2.0) * (axes + 2.0) + effective));
    double expectedNorm = Math.sqrt(axes) * (1 - 1 / (4.0 * axes) + 1 / (21.0 * axes * axes));

    RealVector move = new ArrayRealVector(axes);
    RealMatrix spread = MatrixUtils.createRealMatrix(axes, axes);
    for (int k = 0; k < weights.length; k++) {
      RealVector step = step(ranked.get(k));
      move = move.add(step.mapMultiply(weights[k]));
      spread = spread.add(step.outerProduct(step).scalarMultiply(weights[k]));
    }
    mean = mean.add(move.mapMultiply(sigma));
    sigmaPath =
        sigmaPath.combine(
            1 - sigmaRate,
            Math.sqrt(sigmaRate * (2 - sigmaRate) * effective),
            inverseRoot.operate(move));
    double norm = sigmaPath.getNorm();
    boolean steady =
        norm / Math.sqrt(1 - StrictMath.pow(1 - sigmaRate, 2.0 * ++generations))
            < (1.4 + 2.0 / (axes + 1)) * expectedNorm;
    double pathGain = pathRate * (2 - pathRate);
    covariancePath =
        covariancePath.combine(1 - pathRate, steady ? Math.sqrt(pathGain * effective) : 0, move);
    covariance =
        covariance
            .scalarMultiply(1 - rankOneRate * (steady ? 1 : 1 - pathGain) - rankMuRate)
            .add(covariancePath.outerProduct(covariancePath).scalarMultiply(rankOneRate))
            .add(spread.scalarMultiply(rankMuRate));
    decompose();
    double damping = 1 + sigmaRate + 2 * Math.max(0, Math.sqrt((effective - 1) / (axes + 1)) - 1);
    sigma =
        Math.min(
            1 / longest,
            sigma * StrictMath.exp(Math.min(1, sigmaRate / damping * (norm / expectedNorm - 1))));
  }

  /** A point that this distribution did not draw is pulled in to a length that it could have. */
  private RealVector step(double[] point) {
    RealVector step = new ArrayRealVector(point).subtract(mean).mapDivide(sigma);
    double limit = Math.sqrt(axes) + 2.0 * axes / (axes + 2);
    return step.mapMultiply(Math.min(1, limit / inverseRoot.operate(step).getNorm()));
  }

  private void decompose() {
    EigenDecompositionSymmetric eigen = new EigenDecompositionSymmetric(covariance);
    double[] lengths =
        Arrays.stream(eigen.getEigenvalues())
            .map(value -> Math.sqrt(Math.max(1e-30, value)))
            .toArray();
    longest = Arrays.stream(lengths).max().orElseThrow();
    shortest = Arrays.stream(lengths).min().orElseThrow();
    root = eigen.getV().multiply(MatrixUtils.createRealDiagonalMatrix(lengths));
    inverseRoot =
        eigen
            .getV()
            .multiply(
                MatrixUtils.createRealDiagonalMatrix(
                    Arrays.stream(lengths).map(length -> 1 / length).toArray()))
            .multiply(eigen.getVT());
  }
}
