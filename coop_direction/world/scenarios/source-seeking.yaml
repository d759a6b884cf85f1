# Twelve differential-drive robots, three of them sensing, find a source. Each starts over five
# radii from it. The obstacles part the swarm on its way, so links break and others form.
robots: 12
radius: 2.5
sensors: [0, 7, 9]
measure_prob: 0.5
noise: 0.3
duration: 35
field:
  sources:
    - {at: [14.5, 5.5], width: 12, strength: 50}
robot:
  base: differential
  max_speed: 0.9
  max_acceleration: 2.0
  max_turn_rate: 2.5
  obstacles: [5.5, 2.2, 0.6, 9.0, 5.0, 0.5, 9.5, 1.6, 0.5]
