# yaml-language-server: $schema=../docs/pipeline.schema.json
#
# Positives only, each with the probability that a row like it is positive. The test rows are of both
# classes, and have a true label instead. confidences.py wrote the table.
experiment: examples
data:
  path: confidences.csv
  label: confidence
  truth: y_true
  test: {where: {split: test}}
noise: pconf
backend: logistic
