# yaml-language-server: $schema=../docs/pipeline.schema.json
#
# Labels of both classes are flipped at rates that corrpipe has to find.
experiment: examples
data:
  example: digits
  positive: [0, 1, 2, 3, 4]  # low digits against high ones
inject: {rho_pos: 0.2, rho_neg: 0.1}
noise: ccn
