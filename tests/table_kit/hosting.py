"""A table's Python side, and the messages that a page would send it."""

from rummy_training.table.host import Host
from rummy_training.table.names import made
from rummy_training.table.sitting import Sitting


def host_of(game, opponents="greedy", inspect=(), seat=0, **more):
    return Host(Sitting(game, seat, opponents, **more), made(inspect, game))


def send(host, do, what=None, cards="", **more):
    host.receive({"do": do, "what": what, "cards": cards, "at": host._at, **more})
    return host.scene()


def reviewed(host):
    while "progress" in (scene := send(host, "review")):
        pass
    return scene
