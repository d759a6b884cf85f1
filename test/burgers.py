"""TurtleBot 3 Burgers in the built-in world, whose readings say "go along x"."""

from floor_plans import saved

from coop_direction.sim.loop import Loop
from coop_direction.world.roster import Roster
from coop_direction.world.scenario import Scenario


class Burgers(Loop):
    """They stand at `places`, facing along x. With a `floor` they have lidars and no map."""

    def __init__(self, folder, places, floor=None, **keys):
        rows = [f"{index},{x},{y}" for index, (x, y) in enumerate(places)]
        (folder / "places.csv").write_text("\n".join(["id,x,y", *rows]))
        usual = {"profile": "turtlebot3_burger", "radius": 2.5, "noise": 0.01, "duration": 1000}
        usual |= {"layout": str(folder / "places.csv"), "measure_prob": 0.5}
        if floor:
            usual |= {"map": saved(floor, folder), "known_map": False}
        super().__init__(Roster(Scenario.load({**usual, **keys})))
        self.world.poses[:, 3] = 0.0
        self.world.positioning.__init__(self.roster, self.world.poses, self.world._random)

    @property
    def places(self):
        return self.world.poses[:, :2]

    @property
    def contacts(self):
        return self.world.contacts.count

    def status(self, index=0):
        return self.robots[index].status(self.time)

    def drive(self, seconds, until=lambda _: False):
        end = self.world.time + seconds
        while self.world.time < end - 1e-9 and not until(self):
            self.step()
        return self
