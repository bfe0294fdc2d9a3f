package io.katib4j.examples;

import io.katib4j.Objective;
import io.katib4j.Trial;
import io.katib4j.tune.KatibClient;
import io.katib4j.tune.Search;
import io.katib4j.tune.TuneSpec;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import ml.dmlc.xgboost4j.java.Booster;
import ml.dmlc.xgboost4j.java.Communicator;
import ml.dmlc.xgboost4j.java.RabitTracker;
import ml.dmlc.xgboost4j.java.XGBoost;
import ml.dmlc.xgboost4j.java.XGBoostError;

/** Tunes data-parallel XGBoost: each trial has two workers, and each of them half of the rows. */
public final class TuneWorkers {
  private TuneWorkers() {}

  public static void main(String[] args) {
    TuneSpec spec =
        TuneSpec.builder("shards")
            .parameter("eta", Search.logUniform(0.05, 0.3))
            .minimize("rmse")
            .workers(2)
            .cpu(0.5)
            .memory("512Mi")
            .maxTrials(2)
            .build();
    try (KatibClient katib = KatibClient.local()) {
      System.out.println(katib.tune(spec, Objective.scored(TuneWorkers::train)).await());
    }
  }

  private static double train(Trial trial) throws XGBoostError, IOException, InterruptedException {
    int workers = trial.peers().size();
    URI first = URI.create("tcp://" + trial.peers().get(0));
    int port = trial.rank() == 0 ? startTracker(first, workers) : askForTracker(first);
    Communicator.init(
        new HashMap<>(
            Map.of(
                "dmlc_tracker_uri",
                first.getHost(),
                "dmlc_tracker_port",
                port,
                "dmlc_task_id",
                Integer.toString(trial.rank()))));
    List<double[]> all = Table.rows("diabetes.csv", false);
    List<double[]> shard =
        IntStream.range(0, all.size())
            .filter(i -> i % workers == trial.rank())
            .mapToObj(all::get)
            .toList();
    Map<String, Object> settings =
        new HashMap<>(Map.of("eta", trial.getDouble("eta"), "max_depth", 2, "nthread", 1));
    Booster model = XGBoost.train(TuneXgboost.matrix(shard), settings, 30, Map.of(), null, null);
    Communicator.shutdown();
    double rmse = Math.sqrt(TuneXgboost.squaredError(model, Table.rows("diabetes.csv", true)));
    System.out.println(shard.size() + " patients, RMSE " + rmse);
    return rmse;
  }

  /** XGBoost's tracker picks its own port, so rank 0 tells each of the others. */
  private static int startTracker(URI own, int workers) throws XGBoostError, IOException {
    RabitTracker tracker = new RabitTracker(workers, own.getHost());
    tracker.start();
    int port = Integer.parseInt(String.valueOf(tracker.getWorkerArgs().get("dmlc_tracker_port")));
    try (ServerSocket server =
        new ServerSocket(own.getPort(), workers, InetAddress.getByName(own.getHost()))) {
      for (int rank = 1; rank < workers; rank++) {
        try (Socket peer = server.accept()) {
          new DataOutputStream(peer.getOutputStream()).writeInt(port);
        }
      }
    }
    return port;
  }

  /** This needs no limit: if rank 0 fails, the trial's other workers are ended. */
  private static int askForTracker(URI first) throws IOException, InterruptedException {
    while (true) {
      try (Socket socket = new Socket(first.getHost(), first.getPort())) {
        return new DataInputStream(socket.getInputStream()).readInt();
      } catch (ConnectException notYet) {
        Thread.sleep(100);
      }
    }
  }
}
