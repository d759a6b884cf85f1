<?xml version="1.0" encoding="UTF-8"?>
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>wifi</transport_id>
      <type>UDPv4</type>
      <!-- How many ROS processes of each host are looked for. Later ones still find these. -->
      <maxInitialPeersRange>64</maxInitialPeersRange>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="wifi" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>wifi</transport_id></userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <builtin>
        <discovery_config>
          <!-- Matches outlast a dropout, so that they need not be made again after it. -->
          <leaseDuration><sec>70</sec></leaseDuration>
          <!-- Each goes to every port of the range on every host, so they must be rare. -->
          <leaseAnnouncement><sec>8</sec></leaseAnnouncement>
          <initialAnnouncements>
            <count>10</count>
            <period><sec>0</sec><nanosec>100000000</nanosec></period>
          </initialAnnouncements>
        </discovery_config>
        <!-- Unicast only: access points send multicast slowly, and never repeat it. -->
        <metatrafficUnicastLocatorList><locator><udpv4/></locator></metatrafficUnicastLocatorList>
        <initialPeersList>
{peers}
        </initialPeersList>
      </builtin>
{cap}
    </rtps>
  </participant>
</profiles>
