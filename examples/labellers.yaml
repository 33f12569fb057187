# yaml-language-server: $schema=../docs/pipeline.schema.json
#
# A column of votes for each labeller, with blanks. The last one guesses.
# structured.py wrote the table.
experiment: examples
data:
  path: structured.csv
  label: "vote_*"
  truth: y_true
  ignore: ["site*", "late_*", chance]
noise: labellers
backend: logistic
