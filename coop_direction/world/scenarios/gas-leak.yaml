# Gas leaks into a draught in a hall, and comes in wisps. Six robots carry slow, uncalibrated
# metal-oxide sensors, and one of them an anemometer.
robots: 6
center: [3, 5]
duration: 600
field:
  kind: turbulent
  wind: [-0.5, 0]
  sources:
    - {at: [22, 12]}
measure_prob: 0.4
noise: 0.05
response_time: [2, 5]
recovery_time: [6, 15]
sensor_bias: 0.5
gain_error: 0.05
anemometers: [0]
robot:
  arena: [0, 0, 30, 20]
