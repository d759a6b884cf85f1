# Six TurtleBot 3 Burgers with a localiser and slow, uncalibrated scalar sensors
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
profile: turtlebot3_burger
