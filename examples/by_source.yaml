# yaml-language-server: $schema=../docs/pipeline.schema.json
#
# Two sites, each of which errs at its own rates.
# structured.py wrote the table.
experiment: examples
data:
  path: structured.csv
  label: site_label
  truth: y_true
  ignore: ["vote_*", "late_*", chance]
noise: {name: ccn, by: site}
backend: logistic
