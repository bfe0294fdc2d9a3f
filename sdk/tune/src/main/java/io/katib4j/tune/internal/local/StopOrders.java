package io.katib4j.tune.internal.local;

import io.katib4j.internal.channel.Host;
import io.katib4j.internal.channel.StopOrder;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The host as child JVMs see it, with the orders to stop that they have yet to fetch. */
final class StopOrders implements Host {
  private final Host host;
  private final Set<String> waiting = ConcurrentHashMap.newKeySet();

  StopOrders(Host host) {
    this.host = host;
  }

  void give(String mark) {
    waiting.add(StopOrder.meeting(mark));
  }

  /** Takes one back, and returns whether it had not been fetched. */
  boolean withdraw(String mark) {
    return waiting.remove(StopOrder.meeting(mark));
  }

  @Override
  public Welcome begin(String trial, String id, int failures) throws IOException {
    return host.begin(trial, id, failures);
  }

  @Override
  public Receipt send(Parcel parcel) throws IOException {
    return host.send(parcel);
  }

  @Override
  public String meet(String meeting, String notice) throws IOException {
    return waiting.remove(meeting) ? meeting : host.meet(meeting, notice);
  }
}
