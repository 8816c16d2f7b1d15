"""Random choices, in the words that the scenes are described with."""

from collections.abc import Sequence
from math import exp, log
from typing import TypeVar

from numpy.random import Generator

Item = TypeVar("Item")


def chance(probability: float, random: Generator) -> bool:
    return random.random() < probability


def pick(items: Sequence[Item], random: Generator) -> Item:
    return items[int(random.random() * len(items))]


def log_uniform(low: float, high: float, random: Generator) -> float:
    return exp(random.uniform(log(low), log(high)))
