name: Flange inspection
features:
  - {name: depth, type: real, low: 0, high: 80, step: 0.5, unit: um}
  - {name: length, type: real, low: 0.1, high: 50, step: 0.1, scale: log, unit: mm}
  - {name: pores, type: integer, low: 0, high: 12}
  - {name: finish, type: ordinal, values: [rough, ground, polished]}
  - {name: material, type: category, values: [cast, forged]}
constraints:
  - depth <= 30 * length
  - material == 'cast' or pores == 0
classes: [accept, rework, scrap]
donor: human
budget: 300
