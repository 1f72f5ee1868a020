import pytest

from splitroute_common.admission import PLACE_BYTES, SLOW_S, Full, Room, Stay


def fill(room):
    """Returns how many more requests it took."""
    for count in range(room.most + 1):
        try:
            room.take(1)
        except Full:
            return count
    raise AssertionError("it took more than its most")


def test_slow_answers_cut_the_queue_and_quick_ones_let_it_grow():
    room = Room("commands", 100, 10)
    assert fill(room) == 100

    for _ in range(95):
        room.give_back(1, SLOW_S)
    assert fill(room) == 5

    for _ in range(3):
        room.give_back(1, 0)
    assert fill(room) == 6


def test_a_room_has_its_own_measure_of_slow():
    room = Room("queries", 100, 10, slow_s=0.5)
    fill(room)

    room.give_back(1, 0.4)
    room.give_back(1, 0.5)

    assert room.limit == 99


def test_a_burst_gets_every_place_once_the_room_has_been_empty():
    room = Room("commands", 100, 10)
    for _ in range(fill(room)):
        room.give_back(1, SLOW_S)

    assert fill(room) == 100


def test_a_body_takes_places_as_it_grows_and_gives_all_back():
    room = Room("commands", 4, 4)
    stay = Stay(room)

    stay.hold(PLACE_BYTES - 1)
    assert room.taken == 1
    stay.hold(2 * PLACE_BYTES)
    stay.hold(3 * PLACE_BYTES)
    with pytest.raises(Full):
        stay.hold(4 * PLACE_BYTES)
    assert room.taken == 4

    stay.end()
    assert room.taken == 0


def test_free_places_are_neither_taken_nor_given_back():
    room = Room("test", 10, 2)
    room.limit = 5
    Stay(room, places=0, free_places=4).end()
    assert (room.taken, room.limit) == (0, 5)

    stay = Stay(room, places=0, free_places=4)
    stay.hold(6 * PLACE_BYTES)
    assert room.taken == 2
    stay.end()
    assert room.taken == 0
