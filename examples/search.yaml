# yaml-language-server: $schema=../docs/search.schema.json
name: linear
command: [python3, src/python/train.py, "${trialFiles.data}", "${trial.arguments}"]
file:
  data: src/main/resources/io/katib4j/examples/diabetes.csv
parameters:
  lr: {logUniform: [1e-4, 0.1]}
  decay: {uniform: [0, 0.1]}
minimize: rmse
baseline: {lr: 0.01, decay: 0}
earlyStopping: auto
maxTrials: 8
