<?xml version="1.0" encoding="UTF-8"?>
<!--
  The SROS2 policy of the robot /r1, with one enclave for each of its processes.
  Any robot may become a neighbour, so it may read every robot's state, but write only its own.
  For another robot, replace the name:  sed 's|"/r1|"/r2|' robot.xml > r2.xml
  A topic that you remap must be renamed here too. See docs/reference/security.md.
  Put no comment between the enclaves: SROS2 takes it for one, and fails.
-->
<policy version="0.2.0">
  <enclaves>
    <enclave path="/r1/robot">
      <profiles>
        <profile ns="/r1" node="robot">
          <topics publish="ALLOW">
            <topic>cmd_vel</topic>
            <topic>estimate</topic>
            <topic>source</topic>
            <topic>neighbors</topic>
            <topic>coop/state</topic>
            <topic>coop/links</topic>
            <topic>coop/whereabouts</topic>
            <topic>/swarm/beacons/*</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>odom</topic>
            <topic>pose</topic>
            <topic>fix</topic>
            <topic>imu</topic>
            <topic>scan</topic>
            <topic>tf</topic>
            <topic>tf_static</topic>
            <topic>/tf</topic>
            <topic>/tf_static</topic>
            <topic>gradient</topic>
            <topic>gradient_error</topic>
            <topic>probe</topic>
            <topic>scalar</topic>
            <topic>coop/scalar</topic>
            <topic>spectrum/algebraic_connectivity</topic>
            <topic>spectrum/connectivity_gradient</topic>
            <topic>spectrum/learning_rate</topic>
            <topic>spectrum/weighted_connectivity</topic>
            <topic>/*/coop/state</topic>
            <topic>/swarm/beacons/*</topic>
            <topic>/swarm/enable</topic>
            <topic>/swarm/order</topic>
            <topic>/swarm/goal</topic>
          </topics>
          <services reply="ALLOW">
            <service>trust_position</service>
            <service>~/*</service>
          </services>
        </profile>
      </profiles>
    </enclave>

    <enclave path="/r1/eigen">
      <profiles>
        <profile ns="/r1" node="eigen">
          <topics publish="ALLOW">
            <topic>coop/eigen</topic>
            <topic>spectrum/algebraic_connectivity</topic>
            <topic>spectrum/connectivity_gradient</topic>
            <topic>spectrum/fiedler</topic>
            <topic>spectrum/learning_rate</topic>
            <topic>spectrum/max_eigenvalue</topic>
            <topic>spectrum/size</topic>
            <topic>spectrum/weighted_connectivity</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>coop/links</topic>
            <topic>/*/coop/eigen</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
      </profiles>
    </enclave>

    <enclave path="/r1/watchdog">
      <profiles>
        <profile ns="/r1" node="watchdog">
          <topics publish="ALLOW">
            <topic>cmd_vel</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>cmd_vel</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
      </profiles>
    </enclave>

    <enclave path="/r1/gradient">
      <profiles>
        <profile ns="/r1" node="gradient">
          <topics publish="ALLOW">
            <topic>gradient</topic>
            <topic>gradient_error</topic>
            <topic>probe</topic>
            <topic>coop/scalar</topic>
            <topic>/diagnostics</topic>
            <topic>/parameter_events</topic>
            <topic>/rosout</topic>
          </topics>
          <topics subscribe="ALLOW">
            <topic>odom</topic>
            <topic>scalar</topic>
            <topic>wind</topic>
            <topic>tf</topic>
            <topic>tf_static</topic>
            <topic>/tf</topic>
            <topic>/tf_static</topic>
            <topic>coop/whereabouts</topic>
            <topic>/*/coop/scalar</topic>
          </topics>
          <services reply="ALLOW">
            <service>~/*</service>
          </services>
        </profile>
      </profiles>
    </enclave>
  </enclaves>
</policy>
