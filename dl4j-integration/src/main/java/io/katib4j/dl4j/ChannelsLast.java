package io.katib4j.dl4j;

import static org.deeplearning4j.nn.workspace.ArrayType.FF_WORKING_MEM;

import org.deeplearning4j.nn.api.Layer;
import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.conf.layers.CnnLossLayer;
import org.deeplearning4j.nn.conf.layers.RnnLossLayer;
import org.deeplearning4j.nn.workspace.LayerWorkspaceMgr;
import org.deeplearning4j.util.ConvolutionUtils;
import org.deeplearning4j.util.TimeSeriesUtils;
import org.nd4j.linalg.api.ndarray.INDArray;

/**
 * The loss of an RnnLossLayer or a CnnLossLayer with channels last. DL4J trains them well, but its
 * score mixes up their axes.
 */
final class ChannelsLast {
  private static final LayerWorkspaceMgr HEAP = LayerWorkspaceMgr.noWorkspacesImmutable();

  private ChannelsLast() {}

  static boolean isMisscored(org.deeplearning4j.nn.conf.layers.Layer settings) {
    return (settings instanceof RnnLossLayer || settings instanceof CnnLossLayer)
        && OutputLayers.axis(settings) == -1;
  }

  /** Returns the mean loss of the minibatch that such a layer holds. */
  static double score(Layer layer, INDArray labels) {
    INDArray input = layer.input();
    INDArray mask = layer.getMaskArray();
    double sum;
    if (layer.conf().getLayer() instanceof RnnLossLayer) {
      RnnLossLayer settings = (RnnLossLayer) layer.conf().getLayer();
      sum =
          settings
              .getLossFn()
              .computeScore(
                  steps(labels),
                  steps(input).dup(),
                  settings.getActivationFn(),
                  mask == null ? null : stepsOfMask(mask),
                  false);
    } else {
      CnnLossLayer settings = (CnnLossLayer) layer.conf().getLayer();
      sum =
          settings
              .getLossFn()
              .computeScore(
                  pixels(labels),
                  pixels(input).dup(),
                  settings.getActivationFn(),
                  ConvolutionUtils.reshapeMaskIfRequired(
                      mask, input, CNN2DFormat.NHWC, HEAP, FF_WORKING_MEM),
                  false);
    }
    return sum / (double) input.size(0);
  }

  private static INDArray steps(INDArray sequences) {
    return TimeSeriesUtils.reshape3dTo2d(sequences.permute(0, 2, 1), HEAP, FF_WORKING_MEM);
  }

  private static INDArray stepsOfMask(INDArray mask) {
    return mask.rank() == 3
        ? TimeSeriesUtils.reshapePerOutputTimeSeriesMaskTo2d(mask, HEAP, FF_WORKING_MEM)
        : TimeSeriesUtils.reshapeTimeSeriesMaskToVector(mask, HEAP, FF_WORKING_MEM);
  }

  private static INDArray pixels(INDArray images) {
    return ConvolutionUtils.reshape4dTo2d(images, CNN2DFormat.NHWC, HEAP, FF_WORKING_MEM);
  }
}
