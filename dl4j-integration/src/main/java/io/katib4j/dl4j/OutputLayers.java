package io.katib4j.dl4j;

import io.katib4j.dl4j.Output.Kind;
import io.katib4j.dl4j.Output.Scale;
import org.deeplearning4j.nn.conf.CNN2DFormat;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.layers.BaseLayer;
import org.deeplearning4j.nn.conf.layers.BaseOutputLayer;
import org.deeplearning4j.nn.conf.layers.Cnn3DLossLayer;
import org.deeplearning4j.nn.conf.layers.CnnLossLayer;
import org.deeplearning4j.nn.conf.layers.Convolution3D;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.LossLayer;
import org.deeplearning4j.nn.conf.layers.RnnLossLayer;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayer;
import org.deeplearning4j.nn.conf.layers.objdetect.Yolo2OutputLayer;
import org.deeplearning4j.nn.conf.layers.wrapper.BaseWrapperLayer;
import org.deeplearning4j.nn.conf.ocnn.OCNNOutputLayer;
import org.jspecify.annotations.Nullable;
import org.nd4j.linalg.activations.IActivation;
import org.nd4j.linalg.activations.impl.ActivationHardSigmoid;
import org.nd4j.linalg.activations.impl.ActivationIdentity;
import org.nd4j.linalg.activations.impl.ActivationSigmoid;
import org.nd4j.linalg.activations.impl.ActivationSoftmax;
import org.nd4j.linalg.lossfunctions.ILossFunction;
import org.nd4j.linalg.lossfunctions.impl.LossBinaryXENT;
import org.nd4j.linalg.lossfunctions.impl.LossFMeasure;
import org.nd4j.linalg.lossfunctions.impl.LossHinge;
import org.nd4j.linalg.lossfunctions.impl.LossMCXENT;
import org.nd4j.linalg.lossfunctions.impl.LossMixtureDensity;
import org.nd4j.linalg.lossfunctions.impl.LossMultiLabel;
import org.nd4j.linalg.lossfunctions.impl.LossSquaredHinge;

/** Reads what an output means from its layer's loss function, activation and data format. */
final class OutputLayers {
  private OutputLayers() {}

  static Layer unwrap(Layer layer) {
    if (layer instanceof FrozenLayer) {
      return unwrap(((FrozenLayer) layer).getLayer());
    }
    return layer instanceof BaseWrapperLayer
        ? unwrap(((BaseWrapperLayer) layer).getUnderlying())
        : layer;
  }

  static Output describe(String name, Layer layer) {
    ILossFunction loss = loss(layer);
    IActivation activation =
        layer instanceof BaseLayer ? ((BaseLayer) layer).getActivationFn() : null;
    boolean unit =
        activation instanceof ActivationSigmoid || activation instanceof ActivationHardSigmoid;
    int axis = axis(layer);
    if (layer instanceof Yolo2OutputLayer
        || layer instanceof OCNNOutputLayer
        || loss instanceof LossMixtureDensity) {
      return new Output(name, Kind.OPAQUE, Scale.OTHER, axis);
    }
    if (activation instanceof ActivationSoftmax || loss instanceof LossMCXENT) {
      return new Output(name, Kind.CLASSES, Scale.UNIT, axis);
    }
    if (loss instanceof LossBinaryXENT || loss instanceof LossFMeasure) {
      return new Output(name, Kind.TAGS, Scale.UNIT, axis);
    }
    if (loss instanceof LossHinge
        || loss instanceof LossSquaredHinge
        || loss instanceof LossMultiLabel) {
      return new Output(name, Kind.TAGS, unit ? Scale.UNIT : Scale.SCORE, axis);
    }
    Scale other = activation instanceof ActivationIdentity ? Scale.LINEAR : Scale.OTHER;
    return new Output(name, Kind.NUMBERS, unit ? Scale.UNIT : other, axis);
  }

  private static @Nullable ILossFunction loss(Layer layer) {
    if (layer instanceof BaseOutputLayer) {
      return ((BaseOutputLayer) layer).getLossFn();
    } else if (layer instanceof LossLayer) {
      return ((LossLayer) layer).getLossFn();
    } else if (layer instanceof RnnLossLayer) {
      return ((RnnLossLayer) layer).getLossFn();
    } else if (layer instanceof CnnLossLayer) {
      return ((CnnLossLayer) layer).getLossFn();
    }
    return layer instanceof Cnn3DLossLayer ? ((Cnn3DLossLayer) layer).getLossFn() : null;
  }

  static int axis(Layer layer) {
    if (layer instanceof RnnOutputLayer) {
      return ((RnnOutputLayer) layer).getRnnDataFormat() == RNNFormat.NWC ? -1 : 1;
    } else if (layer instanceof RnnLossLayer) {
      return ((RnnLossLayer) layer).getRnnDataFormat() == RNNFormat.NWC ? -1 : 1;
    } else if (layer instanceof CnnLossLayer) {
      return ((CnnLossLayer) layer).getFormat() == CNN2DFormat.NHWC ? -1 : 1;
    } else if (layer instanceof Cnn3DLossLayer) {
      return ((Cnn3DLossLayer) layer).getDataFormat() == Convolution3D.DataFormat.NDHWC ? -1 : 1;
    }
    return Output.ANY_AXIS;
  }
}
