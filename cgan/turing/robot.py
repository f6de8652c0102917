"""The paper's second case study: a round robot among obstacles, whose sensors' places are unknown.

Lengths are in centimetres. The paper gives neither the obstacles' size nor the sensors' response,
so those, and the contact model, are this simulator's own.
"""

from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Array
from cgan.space import Real
from cgan.turing.system import System

RADIUS = 3.7
AXLE = 5.1
TOP_SPEED = 12.8
STEP_SECONDS = 0.1
HALF_ARENA = 25.0
PITCH = 12.5  # Of the three by three obstacles, at the start.
OBSTACLE_RADIUS = 2.2
FALL_OFF = 2.5  # A reading drops by 1/e over this distance.
SENSORS = 8
E_PUCK = np.array([*np.radians([-17, -46, -90, -151, 151, 90, 46, 17]), *[3.3] * SENSORS])
"""Roughly an e-puck's layout: each sensor's bearing, then each one's distance from the centre."""


class World(NamedTuple):
    """Places are complex numbers, and directions are those of length 1."""

    place: Array
    """[*episodes]"""
    heading: Array
    """[*episodes]"""
    obstacles: Array
    """[obstacles, *episodes]"""
    bearings: Array
    """[sensors, *episodes], relative to the heading."""


class Robot(System):
    """A differential drive: the stimuli are its wheel speeds, the observations its proximities."""

    stimuli = [
        Real(name=side, low=-TOP_SPEED, high=TOP_SPEED, unit="cm/s") for side in ("left", "right")
    ]
    observations = [Real(name=f"s{n + 1}", low=0, high=1) for n in range(SENSORS)]
    parameters = [
        *(Real(name=f"theta{n + 1}", low=-np.pi, high=np.pi, unit="rad") for n in range(SENSORS)),
        *(Real(name=f"d{n + 1}", low=0, high=RADIUS, unit="cm") for n in range(SENSORS)),
    ]

    def start(self, parameters: Array, rng: np.random.Generator) -> World:
        episodes = parameters.shape[1:]
        grid = PITCH * np.add.outer([-1, 0, 1], [-1j, 0, 1j]).reshape(9, *[1] * len(episodes))
        x, y = rng.uniform(RADIUS - HALF_ARENA, HALF_ARENA - RADIUS, (2, *episodes))
        world = World(
            place=x + 1j * y,
            heading=np.exp(2j * np.pi * rng.random(episodes)),
            obstacles=grid * np.ones(episodes),
            bearings=np.exp(1j * parameters[:SENSORS]),
        )
        return World(*(part.astype(np.complex64) for part in world))

    def step(
        self, state: World, parameters: Array, stimulus: Array, rng: np.random.Generator
    ) -> tuple[World, Array]:
        left, right = _noisy(stimulus, rng.random(stimulus.shape)).astype(np.float32)
        turn = (right - left) * np.float32(STEP_SECONDS / AXLE)
        heading = state.heading * (np.cos(turn) + 1j * np.sin(turn))
        place = state.place + heading * (left + right) * np.float32(STEP_SECONDS / 2)
        # Robot and obstacle each give way by half of their overlap.
        apart = state.obstacles - place
        distance = np.abs(apart) + np.float32(1e-6)
        push = apart * (np.maximum(RADIUS + OBSTACLE_RADIUS - distance, 0) / distance / 2)
        obstacles = _inside_arena(state.obstacles + push, OBSTACLE_RADIUS)
        place = _inside_arena(place - push.sum(axis=0), RADIUS)

        rays = heading * state.bearings
        offsets = np.clip(parameters[SENSORS:], 0, RADIUS).astype(np.float32)
        gaps = np.maximum(_ray_lengths(place, rays, obstacles) - offsets, 0)
        readings = _noisy(np.exp(gaps / -FALL_OFF), rng.random(gaps.shape, np.float32))
        return World(place, heading, obstacles, state.bearings), readings


def _noisy(values: Array, uniform: Array) -> Array:
    """Each value times a factor within 5% of 1."""
    return np.asarray(values * (0.95 + 0.1 * uniform))


def _inside_arena(places: Array, radius: float) -> Array:
    edge = HALF_ARENA - radius
    return np.asarray(places.view(np.float32).clip(-edge, edge).view(np.complex64))


def _ray_lengths(place: Array, rays: Array, obstacles: Array) -> Array:
    """From the robot's centre along each ray, to the first wall or obstacle."""
    with np.errstate(divide="ignore"):
        walls = [
            (np.copysign(np.float32(HALF_ARENA), part(rays)) - part(place)) / part(rays)
            for part in (np.real, np.imag)
        ]
    lengths: Array = np.minimum(*walls)
    for apart in obstacles - place:
        along = rays.real * apart.real + rays.imag * apart.imag
        discriminant = along * along - (np.abs(apart) ** 2 - OBSTACLE_RADIUS**2)
        hits = (discriminant > 0) & (along > 0)
        to_obstacle = np.where(hits, along - np.sqrt(np.abs(discriminant)), np.inf)
        lengths = np.minimum(lengths, to_obstacle)
    return lengths
