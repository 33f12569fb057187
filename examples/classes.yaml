# yaml-language-server: $schema=../docs/pipeline.schema.json
#
# Ten classes. A fifth of each digit is labelled as the next, which corrpipe has to find.
experiment: examples
data:
  example: digits
  classes: all
inject: {rho_pos: 0.2, to: next}
noise: ccn
