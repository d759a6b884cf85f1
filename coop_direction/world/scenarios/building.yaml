# Six robots with a TurtleBot 3 Burger's limits and slow, uncalibrated scalar sensors
# find a source two rooms away.
map: maps/building.yaml
robots: 6
center: [2.3, 2.2]
spacing: 1.0
duration: 300
field:
  kind: diffusion
  sources:
    - {at: [13.5, 5.2], width: 10, strength: 20}
sensing: scalar
noise: 0.05
response_time: [2, 5]
sensor_bias: 5
gain_error: 0.1
robot:
  base: differential
  max_speed: 0.22
  max_turn_rate: 2.84
  max_acceleration: 0.5
  safety_distance: 0.3
  position_error: 0.1
  latency: 0.2
