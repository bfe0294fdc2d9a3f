package io.katib4j.internal.report;

import io.katib4j.proto.DbManagerException;

/** What must be done before a trial's rows are read or written. It is asked every time. */
public interface Gate {
  void pass() throws DbManagerException;
}
