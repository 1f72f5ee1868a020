"""Reading disputes."""

from splitroute_simulator import shapes
from splitroute_simulator.api.call import Call
from splitroute_simulator.api.paging import page
from splitroute_simulator.protocol import Json
from splitroute_simulator.world import World


def fetch(world: World, call: Call) -> Json:
    return shapes.dispute(world.state.disputes.find(call.ids[0]))


def list_all(world: World, call: Call) -> Json:
    return page(world, call, world.state.disputes, world.state.disputes.ids, shapes.dispute)
