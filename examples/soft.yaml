# yaml-language-server: $schema=../docs/pipeline.schema.json
#
# Every row has a probability of being positive.
# structured.py wrote the table.
experiment: examples
data:
  path: structured.csv
  label: chance
  truth: y_true
  ignore: ["vote_*", "site*", "late_*"]
noise: soft
backend: logistic
