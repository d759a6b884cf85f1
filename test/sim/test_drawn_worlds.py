from collections import Counter

from bench import worlds

HARD = {"radio", "lamp", "counts", "narrow ridge", "far start", "fading"}


def test_a_quarter_of_the_open_worlds_are_hard_and_the_rest_do_not_depend_on_them(
    tmp_path, monkeypatch
):
    drawn = [worlds.draw(seed, tmp_path) for seed in range(150)]
    kinds = Counter(kind for world in drawn for kind in HARD & {*world.traits})
    assert kinds.keys() == HARD
    assert 0.17 < kinds.total() / sum("map" not in world.keys for world in drawn) < 0.33
    monkeypatch.setattr(worlds, "_HARD_SHARE", 0)
    for seed, world in enumerate(drawn):
        if HARD & {*world.traits}:
            assert world.roster().scenario.scalar or not {"radio", "lamp", "counts"} & {
                *world.traits
            }
        else:
            assert world == worlds.draw(seed, tmp_path)
