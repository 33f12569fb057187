# yaml-language-server: $schema=../docs/pipeline.schema.json
#
# One population, in which 40% of the positives never got a label.
experiment: examples
data:
  example: digits
inject: {rho_pos: 0.4}
noise: pu_censoring
measure: f1
