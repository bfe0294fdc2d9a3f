package cases

import io.katib4j.*
import io.katib4j.tune.*
import java.io.Serializable

/** Prints each case's name with its metrics, or the refusal. */
fun tune(names: Collection<String>, objective: Objective) {
    val spec = TuneSpec.builder("cases")
        .parameter("case", Search.choice(names))
        .parameter("size", Search.choice(Size.entries.drop(1)))
        .constant("x", 3).minimize("loss").additionalMetrics("units")
        .algorithm(Algorithm.grid()).maxTrials(names.size).parallelTrials(1).reuseJvms(true)
        .build()
    try {
        KatibClient.local().use { katib ->
            for (trial in katib.tune(spec, objective).await().trials()) {
                println("${trial.getString("case")}: ${trial.metrics().toSortedMap()}")
            }
        }
    } catch (e: IllegalArgumentException) {
        println("${names.joinToString()}: ${e.message}")
    }
}

fun alone(name: String, objective: Objective) = tune(listOf(name), objective)

/** These share one experiment, and so one JVM. */
val together = linkedMapOf<String, Objective>()
fun case(name: String, objective: Objective) { together[name] = objective }

enum class Size(val units: Int) { SMALL(1), LARGE(10) }
data class Plain(val scale: Int)
data class Config(val scale: Int) : Serializable
sealed class Optimizer(val label: String) : Serializable
object Adam : Optimizer("adam")
abstract class Counting : Serializable { var count = 0 }
object Counter : Counting()
data object DataCounter : Counting()

var epochs = 1
val offset = listOf(40, 60).sum()

fun train(trial: Trial) = trial.reportMetric("loss", trial.getDouble("x") + offset)
fun score(trial: Trial) = trial.getDouble("x") * 2

object Settings {
    var rate = 1
    val sizes = mutableListOf<Int>()
    val worker by lazy { Thread() }
    fun train(trial: Trial) = trial.reportMetric("loss", trial.getDouble("x") * rate)
}

object Shippable : Serializable {
    fun train(trial: Trial) = trial.reportMetric("loss", trial.getDouble("x") * 9)
}

class Trainer(private val scale: Int) {
    fun train(trial: Trial) = trial.reportMetric("loss", trial.getDouble("x") * scale)
    fun usesThis() = alone("this") { it.reportMetric("loss", it.getDouble("x") * scale) }
    fun usesLocal() {
        val scale = scale
        case("this, fixed") { it.reportMetric("loss", it.getDouble("x") * scale) }
    }

    companion object {
        private val base = listOf(1, 3).sum()
        private fun loss(trial: Trial) = trial.getDouble("x") * base
        fun inCompanion() = case("companion") { it.reportMetric("loss", loss(it)) }
    }
}

class Model(private val scale: Int) : Serializable {
    fun train(trial: Trial) = trial.reportMetric("loss", trial.getDouble("x") * scale)
}

fun main() {
    alone("reference", ::train)
    case("scored", Objective.scored(::score))
    case("not scored") { score(it) }
    Trainer.inCompanion()

    val config = Config(5)
    val weights = listOf(1.0, 2.0)
    var shift = 0
    shift += 7
    case("captures") { trial ->
        var sum = 0
        Runnable { sum += shift }.run()
        trial.reportMetrics(mapOf(
            "loss" to trial.getInt("x") * config.scale + weights.sum() + sum,
            "units" to trial.getEnum("size", Size::class.java).units))
    }
    val later by lazy { 11.0 }
    case("lazy") { it.reportMetric("loss", later) }

    var plain = Plain(1)
    plain = Plain(plain.scale + 4)
    alone("class") { it.reportMetric("loss", it.getDouble("x") * shift * plain.scale) }
    case("class, fixed") { it.reportMetric("loss", it.getDouble("x") * shift * config.scale) }
    with(plain) { alone("with") { it.reportMetric("loss", it.getDouble("x") * scale) } }
    Trainer(6).usesThis()
    Trainer(6).usesLocal()
    alone("receiver", Trainer(7)::train)
    case("receiver, fixed", Model(7)::train)
    alone("object", Settings::train)
    case("object, fixed", Shippable::train)

    val square = { x: Double -> x * x }
    alone("function") { it.reportMetric("loss", square(it.getDouble("x"))) }
    val shippable = @JvmSerializableLambda { x: Double -> x * x }
    case("function, fixed") { it.reportMetric("loss", shippable(it.getDouble("x"))) }
    val body = { trial: Trial -> train(trial) }
    alone("function as objective", body)
    val shippableBody = @JvmSerializableLambda { trial: Trial -> train(trial) }
    case("function as objective, fixed", shippableBody)

    var calls = 0
    alone("var") { trial -> Runnable { calls++ }.run(); trial.reportMetric("loss", calls + 0.0) }
    var runs = 0
    alone("var in a class", object : Objective {
        override fun run(trial: Trial) = trial.reportMetric("loss", ++runs + 0.0)
    })
    Settings.rate = 8
    case("state") { Settings.train(it) }
    Settings.worker.name
    Settings.sizes.add(5)
    case("lazy state") { it.reportMetric("loss", Settings.sizes.sum() + Settings.worker.name.length * 0.0) }
    epochs = 9
    case("top-level var") { it.reportMetric("loss", epochs + 0.0) }

    val optimizer: Optimizer = Adam
    case("singleton") { it.reportMetric("loss", if (optimizer == Adam) 1.0 else 0.0) }
    val counter: Counting = Counter.apply { count = 4 }
    case("inherits") { it.reportMetric("loss", if (counter == Counter) counter.count + 0.0 else 0.0) }
    val data: Counting = DataCounter.apply { count = 4 }
    case("data object") { it.reportMetric("loss", if (data == DataCounter) data.count + 0.0 else 0.0) }

    val all = together
    tune(all.keys) { all.getValue(it.getString("case")).run(it) }
}
