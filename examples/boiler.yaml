name: Boiler controller
description: Give the supply temperature that the controller asks for, and whether it raises its alarm.
features:
  - {name: outdoor, type: real, low: -20, high: 20, step: 0.1, unit: °C}
  - {name: room, type: real, low: 14, high: 26, step: 0.1, unit: °C, missing: 0.1,
     description: From a wireless sensor that may drop out.}
  - {name: mode, type: category, values: [comfort, setback, standby]}
  - {name: hot_water, type: boolean, description: The tank calls for heat.}
  - {name: tank, type: real, low: 20, high: 60, step: 0.5, unit: °C, when: hot_water}
  - {name: pressure, type: real, low: 0.5, high: 3, step: 0.01, unit: bar}
outputs:
  - {name: supply, type: real, low: 20, high: 80, unit: °C, tolerance: 1, description: The set point.}
  - {name: alarm, type: boolean}
rules:
  - {when: pressure < 0.8, then: {alarm: true}}
donor: system
budget: 500
