# yaml-language-server: $schema=../docs/pipeline.schema.json
#
# Cases are reported after about two months, and a fifth never are.
# structured.py wrote the table.
experiment: examples
data:
  path: structured.csv
  label: late_label
  truth: y_true
  ignore: ["vote_*", "site*", chance]
noise: {name: pu_delayed, start: late_start, reported: late_report}
backend: logistic
