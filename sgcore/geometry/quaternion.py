"""Unit quaternions as (4, ...) arrays in wxyz order. Batch axes broadcast; q and -q behave alike."""

import numpy as np

from sgcore.arrays import Floats, cross, dot, unit

IDENTITY: Floats = np.array([1.0, 0.0, 0.0, 0.0])


def multiply(a: Floats, b: Floats) -> Floats:
    (aw, ax, ay, az), (bw, bx, by, bz) = a, b
    return np.array(
        [
            aw * bw - ax * bx - ay * by - az * bz,
            aw * bx + ax * bw + ay * bz - az * by,
            aw * by - ax * bz + ay * bw + az * bx,
            aw * bz + ax * by - ay * bx + az * bw,
        ]
    )


def inverse(wxyz: Floats) -> Floats:
    conjugate = -wxyz
    conjugate[0] = wxyz[0]
    return conjugate


def rotate(wxyz: Floats, vectors: Floats) -> Floats:
    twice = 2 * cross(wxyz[1:], vectors)
    x, y, z = wxyz[0] * twice + cross(wxyz[1:], twice)
    return np.array([x + vectors[0], y + vectors[1], z + vectors[2]])


def from_rotation_vector(vectors: Floats) -> Floats:
    half = np.sqrt(dot(vectors, vectors)) / 2 + 1e-30  # above zero in single precision too
    return np.concatenate([[np.cos(half)], vectors * (np.sin(half) / (2 * half))])


def to_rotation_vector(wxyz: Floats) -> Floats:
    """The shorter of the two ways round."""
    sine = np.sqrt(dot(wxyz[1:], wxyz[1:])) + 1e-300
    return wxyz[1:] * np.copysign(2 * np.arctan2(sine, np.abs(wxyz[0])) / sine, wxyz[0])


def to_matrix(wxyz: Floats) -> Floats:
    """Shape (3, 3, ...)."""
    w, x, y, z = wxyz * np.sqrt(2)
    xx, yy, zz, xy, xz, yz, wx, wy, wz = x * x, y * y, z * z, x * y, x * z, y * z, w * x, w * y, w * z
    return np.array([[1 - yy - zz, xy - wz, xz + wy], [xy + wz, 1 - xx - zz, yz - wx], [xz - wy, yz + wx, 1 - xx - yy]])


def from_matrix(matrix: Floats) -> Floats:
    """The rotation nearest to each nearly orthonormal (3, 3, ...) matrix, with w ≥ 0."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrix
    outer = np.array(  # 4·q·qᵀ for an exact rotation
        [
            [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
            [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
            [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
            [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
        ]
    )
    wxyz = np.take_along_axis(outer, np.einsum("ii...->i...", outer).argmax(0)[None, None], 0)[0]
    for _ in range(3):  # its leading eigenvector is the nearest rotation, and the others' eigenvalues are near 0
        wxyz = np.einsum("ij...,j...->i...", outer, wxyz)
    return unit(wxyz) * np.where(wxyz[0] < 0, -1, 1)


def angle_between(a: Floats, b: Floats) -> Floats:
    turn = to_rotation_vector(multiply(inverse(a), b))
    return np.sqrt(dot(turn, turn))


def from_z_to(direction: Floats) -> Floats:
    """The least rotation that takes the z axis to a unit vector; a half turn about x for -z."""
    x, y, z = direction
    opposite = (x == 0) & (y == 0) & (z < 0)
    return unit(np.array([1 + z, np.where(opposite, 1.0, -y), x, np.zeros_like(z)]))


def markley_mean(wxyz: Floats, weights: Floats) -> Floats:
    """The rotation of least weighted squared chordal distance, over the last axis (Markley et al., 2007)."""
    scatter = np.einsum("i...n,j...n->...ij", wxyz * weights, wxyz)
    mean = np.moveaxis(np.linalg.eigh(scatter).eigenvectors[..., -1], -1, 0)
    return mean * np.where(mean[0] < 0, -1, 1)
