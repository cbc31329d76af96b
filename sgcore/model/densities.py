"""Elementary log densities and their samplers. Rotations' densities are against the Haar measure of mass π²."""

import numpy as np
import scipy

from sgcore.arrays import Floats, dot, unit
from sgcore.geometry import quaternion
from sgcore.geometry.pose import Pose

LOG_HAAR_MASS = 2 * np.log(np.pi)

Scale = float | Floats


def log_normal(distance_squared: Floats, sigma: Scale, dimensions: int) -> Floats:
    return distance_squared * (-0.5 / sigma**2) - dimensions * np.log(np.sqrt(2 * np.pi) * sigma)


def log_von_mises(angle: Floats, kappa: float) -> Floats:
    return -2 * kappa * np.sin(angle / 2) ** 2 - np.log(2 * np.pi * scipy.special.i0e(kappa))


def log_vmf_direction(chord_squared: Floats, kappa: float) -> Floats:
    """Von Mises–Fisher on S², by the squared chord from the mean."""
    return chord_squared * (-kappa / 2) + np.log(kappa / (-2 * np.pi * np.expm1(-2 * kappa)))


def log_vmf_rotation(wxyz: Floats, mean: Floats, kappa: Scale) -> Floats:
    """Von Mises–Fisher on S³, summed over q and −q."""
    cosine = np.abs(dot(wxyz, mean))
    far_side = np.log1p(np.exp(np.maximum(-2 * kappa * cosine, -40)))  # clamped, as underflow is slow
    return kappa * (cosine - 1) + far_side + np.log(kappa / (4 * np.pi**2 * scipy.special.i1e(kappa)))


def log_pose_noise(poses: Pose, mean: Pose, sigma: Scale, kappa: Scale) -> Floats:
    apart = poses.position - mean.position
    return log_normal(dot(apart, apart), sigma, 3) + log_vmf_rotation(poses.wxyz, mean.wxyz, kappa)


def log_uniform_pose(volume: float) -> float:
    return float(-np.log(volume) - LOG_HAAR_MASS)


def draw_vmf_direction(kappa: float, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """About the z axis."""
    drop = -np.log1p(rng.random(shape) * np.expm1(-2 * kappa)) / kappa
    around = unit(rng.standard_normal((2, *shape))) * np.sqrt(drop * (2 - drop))
    return np.concatenate([around, [1 - drop]])


def draw_vmf_rotation(kappa: Scale, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """About the identity, by Wood's rejection sampler, in terms of 1 − w so that a high κ loses nothing."""
    kappas = np.broadcast_to(kappa, shape).ravel()
    drop, waiting = np.empty(kappas.size), np.arange(kappas.size)
    while waiting.size:
        k = kappas[waiting]
        b, z = 3 / (2 * k + np.sqrt(4 * k * k + 9)), rng.beta(1.5, 1.5, waiting.size)
        peak, trial = 2 * b / (1 + b), 2 * b * z / (1 - (1 - b) * z)
        log_ratio = k * (peak - trial) + 3 * np.log((peak + trial - peak * trial) / (peak * (2 - peak)))
        drop[waiting] = trial
        waiting = waiting[log_ratio < -rng.standard_exponential(waiting.size)]
    axis = unit(rng.standard_normal((3, kappas.size))) * np.sqrt(drop * (2 - drop))
    return np.concatenate([[1 - drop], axis]).reshape(4, *shape)


def draw_pose_noise(mean: Pose, sigma: Scale, kappa: Scale, rng: np.random.Generator) -> Pose:
    wxyz = unit(quaternion.multiply(mean.wxyz, draw_vmf_rotation(kappa, mean.shape, rng)))
    return Pose(wxyz, mean.position + sigma * rng.standard_normal(mean.position.shape))


def draw_uniform_pose(bounds: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Pose:
    position = np.array([rng.uniform(low, high, shape) for low, high in bounds.T])
    return Pose(unit(rng.standard_normal((4, *shape))), position)
