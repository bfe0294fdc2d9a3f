package cases

import io.katib4j._
import io.katib4j.tune._
import scala.jdk.CollectionConverters._

object Harness {
  /** Prints each case's name with its metrics, or the refusal. */
  def search(names: List[String], objective: Objective): Unit = {
    val spec = TuneSpec.builder("cases")
      .parameter("case", Search.choice(names.asJava))
      .parameter("size", Search.choice(Size.Large.toString))
      .constant("x", 3).minimize("loss").additionalMetrics("units")
      .algorithm(Algorithm.grid()).maxTrials(names.size).parallelTrials(1).reuseJvms(true)
      .build()
    val katib = KatibClient.local()
    try {
      for (trial <- katib.tune(spec, objective).await().trials().asScala)
        println(s"${trial.getString("case")}: ${new java.util.TreeMap(trial.metrics())}")
    } catch {
      case e: IllegalArgumentException => println(s"${names.mkString(", ")}: ${e.getMessage}")
    } finally katib.close()
  }

  def alone(name: String, objective: Objective): Unit = search(List(name), objective)

  /** These share one experiment, and so one JVM. */
  var together = Map.empty[String, Objective]
  def add(name: String, objective: Objective): Unit = together += name -> objective
}
import Harness._

object Size extends Enumeration {
  val Small = Value(1)
  val Large = Value(10)
}
class Plain(val scale: Int)
case class Config(scale: Int)
sealed trait Optimizer
case object Adam extends Optimizer

object Settings {
  var rate = 1
  val sizes = scala.collection.mutable.ListBuffer.empty[Int]
  lazy val worker = new Thread()
  def train(trial: Trial): Unit = trial.reportMetric("loss", trial.getDouble("x") * rate)
}

class Trainer(scale: Int) {
  def train(trial: Trial): Unit = trial.reportMetric("loss", trial.getDouble("x") * scale)
  def usesThis(): Unit = alone("this", t => t.reportMetric("loss", t.getDouble("x") * scale))
  def usesLocal(): Unit = {
    val local = scale
    add("this, fixed", t => t.reportMetric("loss", t.getDouble("x") * local))
  }
}

object Trainer {
  private val base = List(1, 3).sum
  private def loss(trial: Trial) = trial.getDouble("x") * base
  def inCompanion(): Unit = add("companion", t => t.reportMetric("loss", loss(t)))
  def of(scale: Int) = new Trainer(scale)
}

case class Model(scale: Int) {
  def train(trial: Trial): Unit = trial.reportMetric("loss", trial.getDouble("x") * scale)
}

object Cases {
  val offset = List(40, 60).sum
  def train(trial: Trial): Unit = trial.reportMetric("loss", trial.getDouble("x") + offset)
  def score(trial: Trial): Double = trial.getDouble("x") * 2

  def returns(): Unit = {
    alone("return", { trial =>
      if (trial.shouldStop()) return
      train(trial)
    })
  }

  def returnsFromDef(trial: Trial): Unit = {
    if (trial.shouldStop()) return
    train(trial)
  }

  def run(): Unit = {
    alone("reference", train)
    add("scored", Objective.scored(score))
    add("not scored", t => score(t))
    Trainer.inCompanion()

    val config = Config(5)
    val weights = List(1.0, 2.0)
    var shift = 0
    shift += 7
    add("captures", { trial =>
      var sum = 0
      for (_ <- 1 to 1) sum += shift
      trial.reportMetrics(Map[String, Number](
        "loss" -> (trial.getInt("x") * config.scale + weights.sum + sum),
        "units" -> Size.withName(trial.getString("size")).id).asJava)
    })
    add("numbers", _.reportMetrics(
      Map[String, Number]("loss" -> BigDecimal("0.25"), "units" -> BigInt(7)).asJava))
    lazy val later = 11.0
    add("lazy", _.reportMetric("loss", later))
    val square = (x: Double) => x * x
    add("function", t => t.reportMetric("loss", square(t.getDouble("x"))))

    var plain = new Plain(1)
    plain = new Plain(plain.scale + 4)
    alone("class", t => t.reportMetric("loss", t.getDouble("x") * shift * plain.scale))
    add("class, fixed", t => t.reportMetric("loss", t.getDouble("x") * shift * config.scale))
    new Trainer(6).usesThis()
    new Trainer(6).usesLocal()
    alone("receiver", Trainer.of(7).train)
    add("receiver, fixed", Model(7).train)
    returns()
    add("return, fixed", returnsFromDef)

    var calls = 0
    alone("var", { t => for (_ <- 1 to 1) calls += 1; t.reportMetric("loss", calls) })
    var runs = 0
    alone("var in a class", new Objective {
      def run(trial: Trial): Unit = { runs += 1; trial.reportMetric("loss", runs) }
    })
    Settings.rate = 8
    add("state", Settings.train)
    Settings.worker.getName
    Settings.sizes += 5
    add("lazy state", _.reportMetric("loss", Settings.sizes.sum + Settings.worker.getName.length * 0.0))

    val optimizer: Optimizer = Adam
    add("singleton", _.reportMetric("loss", if (optimizer == Adam) 1.0 else 0.0))

    val all = together
    search(all.keys.toList, t => all(t.getString("case")).run(t))
  }
}

object Script extends App {
  val scale = List(2, 3).sum
  alone("App", t => t.reportMetric("loss", t.getDouble("x") * scale))
}
