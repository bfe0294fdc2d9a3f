package io.katib4j.examples;

import io.katib4j.dl4j.KatibListener;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;

/** One training run with no {@code tune()}: the program of {@code manifests/digits-push.yaml}. */
public final class TrainDigits {
  private TrainDigits() {}

  /** Takes the learning rate and the size of the hidden layer. */
  public static void main(String[] args) {
    MultiLayerNetwork network =
        Digits.network(
            args.length > 0 ? Double.parseDouble(args[0]) : 0.01,
            args.length > 1 ? Integer.parseInt(args[1]) : 64,
            "relu");
    network.addListeners(KatibListener.builder().validation(Digits.validation()).build());
    network.fit(Digits.training(), 10);
  }
}
