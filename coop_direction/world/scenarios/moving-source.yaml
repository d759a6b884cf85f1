# A ring of robots catches up with a source that drifts north, and follows it.
robots: 8
radius: 3.0
sensors: [0, 2, 4, 6]
measure_prob: 0.5
noise: 0.3
duration: 70
arrival_distance: 2.0  # inside the ring
field:
  sources:
    - {at: [10, -4], width: 12, strength: 50, velocity: [0, 0.15]}
robot:
  max_speed: 0.8
  max_acceleration: 2.0
  formation: ring
