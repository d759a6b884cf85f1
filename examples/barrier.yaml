# Two halves of a swarm pull apart, and only the controller's barrier holds them together.
robots: 6
controller: barrier:PullApart
control: {barrier: true}
robot: {keep_connected: false}
duration: 60
