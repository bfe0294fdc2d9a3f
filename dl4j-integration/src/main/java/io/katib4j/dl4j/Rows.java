package io.katib4j.dl4j;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.nd4j.evaluation.IEvaluation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/**
 * One output's minibatch as a table, whatever its format: a row for each example, time step, pixel
 * or voxel, and a column for each class or number. Class indices read as one-hot labels.
 */
final class Rows {
  final int count;
  final int width;
  private final double[] predictions;
  private final double[] labels;
  private final double @Nullable [] mask;
  private final boolean indices;
  private final boolean maskPerRow;

  Rows(Output output, INDArray labels, INDArray predictions, @Nullable INDArray mask) {
    long[] shape =
        predictions.rank() < 2 ? new long[] {predictions.length(), 1} : predictions.shape();
    int axis = axis(output, shape, mask);
    long[] oneColumn = shape.clone();
    oneColumn[axis] = 1;
    this.width = Math.toIntExact(shape[axis]);
    this.count = Math.toIntExact(predictions.length() / width);
    this.indices = width > 1 && fits(labels, oneColumn) && output.kind == Output.Kind.CLASSES;
    if (!indices && !fits(labels, shape)) {
      throw new IllegalArgumentException(
          "the labels have the shape "
              + Arrays.toString(labels.shape())
              + " and the predictions "
              + Arrays.toString(shape));
    }
    this.predictions = cells(predictions, shape, shape, axis);
    this.labels =
        indices ? cells(labels, oneColumn, oneColumn, axis) : cells(labels, shape, shape, axis);
    long[] maskShape = mask == null ? oneColumn : maskShape(mask, oneColumn);
    this.maskPerRow = maskShape[axis] == 1;
    this.mask = mask == null ? null : cells(mask, maskShape, maskPerRow ? oneColumn : shape, axis);
    for (int row = 0; indices && row < count; row++) {
      double index = this.labels[row];
      if (counts(row, 0) && !(index >= 0 && index < width && index == Math.rint(index))) {
        throw new IllegalArgumentException(
            "the label " + index + " is not a class from 0 to " + (width - 1));
      }
    }
  }

  double prediction(int row, int column) {
    return predictions[row * width + column];
  }

  double label(int row, int column) {
    if (indices) {
      return labels[row] == column ? 1 : 0;
    }
    return labels[row * width + column];
  }

  /** Returns whether the mask lets a cell through. */
  boolean counts(int row, int column) {
    return mask == null || mask[maskPerRow ? row : row * width + column] != 0;
  }

  /** Gives an evaluation the rows that count, with the columns on axis 1. */
  void feed(IEvaluation<?> evaluation) {
    int[] kept = IntStream.range(0, count).filter(row -> !maskPerRow || counts(row, 0)).toArray();
    if (kept.length > 0) {
      evaluation.eval(
          table(kept, this::label),
          table(kept, this::prediction),
          maskPerRow ? null : table(kept, (row, column) -> counts(row, column) ? 1 : 0),
          null);
    }
  }

  private INDArray table(int[] rows, Cell cell) {
    double[] cells = new double[rows.length * width];
    Arrays.setAll(cells, i -> cell.at(rows[i / width], i % width));
    return Nd4j.createFromArray(cells).reshape('c', rows.length, width);
  }

  private static int axis(Output output, long[] shape, @Nullable INDArray mask) {
    int last = shape.length - 1;
    if (last == 1) {
      return 1;
    }
    if (output.axis != Output.ANY_AXIS) {
      return Math.floorMod(output.axis, shape.length);
    }
    if (mask != null && mask.rank() == last && shape[1] != shape[last]) {
      return Arrays.equals(mask.shape(), Arrays.copyOf(shape, last)) ? last : 1;
    }
    return shape[last] == 1 ? last : 1;
  }

  /** Returns whether an array has a shape, but for axes of size 1. */
  private static boolean fits(INDArray array, long[] shape) {
    return Arrays.equals(
        Arrays.stream(array.shape()).filter(size -> size != 1).toArray(),
        Arrays.stream(shape).filter(size -> size != 1).toArray());
  }

  /** A mask has the labels' axes, or lacks that of the columns, or has one value per example. */
  private static long[] maskShape(INDArray mask, long[] oneColumn) {
    if (mask.rank() == oneColumn.length) {
      return mask.shape();
    }
    if (fits(mask, oneColumn)) {
      return oneColumn;
    }
    long[] perExample = new long[oneColumn.length];
    Arrays.setAll(perExample, i -> i == 0 ? oneColumn[0] : 1);
    return perExample;
  }

  /**
   * Reads an array of shape {@code own}, repeated to fill {@code shape}, with an axis moved last.
   */
  private static double[] cells(INDArray array, long[] own, long[] shape, int axis) {
    double[] source = array.castTo(DataType.DOUBLE).dup('c').data().asDouble();
    int[] strides = new int[own.length];
    int length = 1;
    int total = 1;
    boolean fits = true;
    for (int i = own.length - 1; i >= 0; i--) {
      fits &= own[i] == 1 || own[i] == shape[i];
      strides[i] = own[i] == 1 ? 0 : length;
      length *= (int) own[i];
      total *= (int) shape[i];
    }
    if (!fits || length != array.length()) {
      throw new IllegalArgumentException(
          "a mask of the shape " + Arrays.toString(array.shape()) + " does not fit the labels");
    }
    int width = (int) shape[axis];
    double[] cells = new double[total];
    for (int row = 0; row < total / width; row++) {
      int start = 0;
      for (int i = shape.length - 1, rest = row; i >= 0; i--) {
        if (i != axis) {
          start += (rest % (int) shape[i]) * strides[i];
          rest /= (int) shape[i];
        }
      }
      for (int column = 0; column < width; column++) {
        cells[row * width + column] = source[start + column * strides[axis]];
      }
    }
    return cells;
  }

  private interface Cell {
    double at(int row, int column);
  }
}
