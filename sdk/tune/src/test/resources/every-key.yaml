# Every key of a search file.
name: all
command: [python3, train.py, "${trial.arguments}"]
directory: .
parameters:
  lr: {logUniform: [1e-4, 0.1], near: 3e-3}
  rate: {logUniform: [0.1, 1, 0.1]}
  width: {logInteger: [8, 512]}
  depth: {integer: [2, 8, 2]}
  kind: {choice: [adam, sgd], near: sgd}
  momentum: {uniform: [0, 0.9], when: {kind: sgd, depth: [2, 4]}}
constant: {epochs: 5}
rule: width > depth
maximize: score
minimize: [bytes]
requireAtMost: {millis: 5}
requireAtLeast: {recall: 0.5}
goal: 0.99
additionalMetrics: [loss]
metricStrategy: {loss: min}
metricPattern: '(loss): (\S+)'
baseline: {lr: 0.01, rate: 0.5, width: 64, depth: 4, kind: adam}
tryFirst:
  - {width: 16}
  - {kind: sgd}
startFrom: []
algorithm: auto
seed: 4000000000
setting: {}
earlyStopping: {median: [2, 5]}
maxTrials: 1_000
parallelTrials: 2
maxFailedTrials: 3
repeats: 2
retries: 1
patience: 9
timeBudget: 2h
cost: dollars
trialTimeout: 1500ms
file: {self: every-key.yaml}
env: {WIDTH: "${trialParameters.width}"}
cpu: 0.5
memory: 4Gi
workers: 2
jvmOptions: [-Dx=1]
reuseJvms: no
