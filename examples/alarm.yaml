kind: behaviour
name: Bearing temperature alarm
model: {family: alarm, low: 0, high: 120, step: 0.1, unit: °C}
steps: 100
budget: 60
