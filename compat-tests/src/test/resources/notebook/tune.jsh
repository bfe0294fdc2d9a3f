import io.katib4j.*;
import io.katib4j.tune.*;
record Shift(double by) implements Serializable {}
class Bowl { double at(double x) { return (x - shift.by()) * (x - shift.by()); } }
Shift shift = new Shift(3);
double floor = 0.5;
Thread unused = new Thread();
double loss(double x) { return new Bowl().at(x) + floor; }
var spec = TuneSpec.builder("shell").parameter("x", Search.integer(2, 3)).minimize("loss").algorithm(Algorithm.grid()).parallelTrials(2).build();
var katib = KatibClient.local();
var first = katib.tune(spec, trial -> trial.reportMetric("loss", loss(trial.getInt("x")))).await();
double loss(double x) { return new Bowl().at(x) + 10 * floor; }
var second = katib.tune(spec, Objective.scored(trial -> loss(trial.getInt("x")))).await();
System.out.println("first=" + katib.get("shell").result().best().objective() + " second=" + second.best().objective() + " as " + second.name());
try { katib.tune(spec, trial -> unused.getName()); } catch (IllegalArgumentException e) { System.out.println(e.getMessage()); }
katib.close();
