# yaml-language-server: $schema=../docs/pipeline.schema.json
#
# Two backends and two measures, under one MLflow parent run. The four trials train only twice,
# since the measure picks the threshold and leaves the scores as they are.
experiment: examples-sweep
data:
  example: digits
inject: {rho_pos: 0.1, rho_neg: 0.2}
noise: ccn
plugins: [../plugins/mcc.py]
sweep:
  grid:
    backend: [lightgbm, {name: logistic, features: rbf}]
    measure: [err, mcc]
