from std_msgs.msg import UInt8MultiArray

from coop_direction.nodes.outbox import Outbox
from coop_direction.nodes.radio import Transmitter


def test_a_transmitter_may_close_in_the_tick_in_which_it_sent(ros):
    outbox, heard = Outbox(), ros.collect(UInt8MultiArray, "/cell")
    closing, staying = (Transmitter(ros.node, "/cell", outbox) for _ in range(2))
    ros.wait(lambda: staying.heard)
    closing.send(b"a")
    closing.close()
    staying.send(b"b")
    outbox.flush()
    ros.wait(lambda: b"b" in [bytes(message.data) for message in heard])
