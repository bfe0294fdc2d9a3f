package cases

import Harness.*

enum Activation:
  case Relu, Tanh

val base = List(40, 60).sum
var epochs = 1

@main def Main(): Unit =
  val activation = Activation.Tanh
  add("enum", _.reportMetric("loss", if activation == Activation.Tanh then 1 else 0))
  add("App, fixed", t => t.reportMetric("loss", t.getDouble("x") + base))
  epochs = 9
  add("top-level var", _.reportMetric("loss", epochs))
  Cases.run()
  Script.main(Array.empty)
