# TurtleBot 3 Waffle and Waffle Pi, which sweep 0.44 m. On Humble, add humble.yaml.
/**:
  ros__parameters:
    drive: true
    require_enable: true
    base: differential
    base_frame: ~/base_link  # Its driver puts the namespace before each frame.
    cmd_vel_stamped: true
    max_speed: 0.26
    max_turn_rate: 1.82
    max_acceleration: 0.5
    safety_distance: 0.5
    position_error: 0.1
    latency: 0.2
