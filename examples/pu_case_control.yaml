# yaml-language-server: $schema=../docs/pipeline.schema.json
#
# A sample of positives, beside a separate unlabelled sample of the population. `inject` makes both
# from one clean table. With real data, they are often two files:
#   data: {positives: sightings.csv, unlabelled: background.csv}
experiment: examples
data:
  example: digits
inject: {rho_pos: 0.6}  # 60% of the rows become the unlabelled sample
noise: pu_case_control
