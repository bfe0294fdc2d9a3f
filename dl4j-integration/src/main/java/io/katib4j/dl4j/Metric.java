package io.katib4j.dl4j;

/** What a {@link KatibListener} can report, and the name that it has by default. */
public enum Metric {
  /** {@code loss}: the mean of the epoch's minibatch scores, which include regularization. */
  LOSS("loss"),
  /** {@code iteration_loss}: the same since its last report, with {@code lossEvery}. */
  ITERATION_LOSS("iteration_loss"),
  /** {@code val_loss}: the mean loss of the validation examples, without regularization. */
  VALIDATION_LOSS("val_loss"),
  /** {@code accuracy} on the validation data. */
  ACCURACY("accuracy"),
  /** {@code precision}: of class 1 where there are two classes, and otherwise the macro average. */
  PRECISION("precision"),
  /** {@code recall}, averaged like precision. */
  RECALL("recall"),
  /** {@code f1}, averaged like precision. */
  F1("f1"),
  /** {@code auc}: the exact area under the ROC curve; with three or more classes, their mean. */
  AUC("auc"),
  /** {@code mse}: the mean squared error, averaged over the label columns. */
  MSE("mse"),
  /** {@code mae}: the mean absolute error. */
  MAE("mae"),
  /** {@code rmse}: the root of each column's mean squared error, averaged. */
  RMSE("rmse"),
  /** {@code r2}: the coefficient of determination. */
  R2("r2");

  final String defaultName;

  Metric(String defaultName) {
    this.defaultName = defaultName;
  }
}
