# Six robots with slow, uncalibrated scalar sensors feel nothing at the start. They sweep a hall,
# find a narrow source, and are called home with the answer.
robots: 6
center: [3, 5]
duration: 220
field:
  sources:
    - {at: [19, 12], width: 2, strength: 10}
sensing: scalar
noise: 0.1
response_time: [2, 5]
sensor_bias: 2
gain_error: 0.05
robot:
  arena: [0, 0, 30, 20]
orders:
  - {at: 135, order: home}
