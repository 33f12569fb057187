# yaml-language-server: $schema=docs/pipeline.schema.json
#
# A first run. The table is scikit-learn's handwritten digits, labelled even or odd. Its labels are
# clean, so `inject` corrupts them and keeps the originals aside: the summary can then show what
# corrpipe worked out from the corrupted labels next to the truth.
#
# For a table of your own: corrpipe init TABLE --label COL --out mine.yaml
# Every key is in docs/pipeline.md.
experiment: digits
seed: 0

data:
  example: digits

inject: {rho_pos: 0.1, rho_neg: 0.2}  # 10% of positives and 20% of negatives get the wrong label

noise: ccn  # labels of either class may be flipped; corrpipe is not told the rates
measure: err  # choose the threshold that makes the fewest true errors
