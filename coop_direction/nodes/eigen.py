"""`eigen_node`: finds the swarm's spectrum beside a robot or, given `matrix`, a matrix's."""

from coop_direction.nodes.declare import declare
from coop_direction.nodes.lifecycle import Host
from coop_direction.nodes.spectrum import SpectrumNode
from coop_direction.nodes.ticker import Ticker
from coop_direction.spectrum.parameters import EigenParameters


def build(host: Host) -> object:
    node = host.node("eigen")
    if node.has_parameter("matrix"):
        from coop_direction.nodes import matrix  # A robot need not load the matrix solver.

        return matrix.build(host, node)
    parameters = declare(node, EigenParameters)
    return SpectrumNode(node, parameters, Ticker(node, parameters.rate))
