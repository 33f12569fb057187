# yaml-language-server: $schema=../docs/pipeline.schema.json
#
# Two samples, each holding some of the other class. Their sizes say nothing about the population,
# so the measure is one that needs no prior. With {name: mc, prior: 0.5}, err and f1 work too.
experiment: examples
data:
  example: digits
inject: {rho_pos: 0.15, rho_neg: 0.15}
noise: mc
measure: ber
