"""One short video of a mug and a box, written in each format without the product's help."""

import json

import av
import numpy as np
import scipy.io
from PIL import Image
from scipy.spatial.transform import Rotation

from scenescope.formats import open_sequence
from scenescope.formats.questions import Incomplete

FRAMES = 6
SIZES = {"box": [0.2, 0.1, 0.05], "mug": [0.08, 0.09, 0.1]}
OBJECTS = "objects:\n" + "".join(f"- {{name: {name}, size: {size}}}\n" for name, size in SIZES.items())
K = np.array([[150, 0, 79.5], [0, 155, 59.5], [0, 0, 1]])
WIDTH, HEIGHT = 160, 120
EPOCH = 1_700_000_000
CAMERA_INFO = f"""image_width: {WIDTH}
image_height: {HEIGHT}
camera_matrix: {{rows: 3, cols: 3, data: {K.ravel().tolist()}}}
distortion_model: plumb_bob
distortion_coefficients: {{rows: 1, cols: 5, data: [0.1, -0.2, 1e-3, 0, 0.3]}}
projection_matrix: {{rows: 3, cols: 4, data: [140, 0, 80, 0, 0, 141, 60, 0, 0, 0, 1, 0]}}
"""


def pose(name, frame):
    """A rotation and a position in the camera's frame, for frames counted from 0."""
    side = 1 if name == "mug" else -1
    return Rotation.from_rotvec([2, 0.3 * side, 0.5 + frame / 100]), np.array([0.15 * side, frame / 1000, 0.8])


def matrix(rotation, position):
    return np.r_[np.c_[rotation.as_matrix(), position], [[0, 0, 0, 1]]]


def camera_pose(time):
    return Rotation.from_rotvec([0, 0, time / 5]), np.array([time, 0, 0])


def rows():
    return [(frame, name, *pose(name, frame)) for frame in range(FRAMES) for name in SIZES]


def assert_same_poses(sequence, names=tuple(SIZES), kinds=None):
    assert len(sequence.frames) == FRAMES
    for index, seen in enumerate(sequence.observations()):
        assert seen.detections.kinds == (kinds or names)
        expected = [matrix(*pose(name, index)) for name in names]
        np.testing.assert_allclose(seen.detections.poses.matrix(), expected, atol=1e-6)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def follow_advice(path, detections=None, into=None):
    """Does what each error says, word for word, until the scene opens. Gives it, and the errors."""
    errors = []
    for _ in range(4):
        try:
            return open_sequence(path, detections), errors
        except Incomplete as error:
            errors.append(str(error))
        advice, lines = errors[-1].split("\n\n")
        if "Save these lines" in advice:
            path, detections = write((into or path.parent) / "elsewhere" / "scene.yaml", lines), None
        else:
            keys = tuple(line.split(":")[0] + ":" for line in lines.splitlines() if line[0].isalpha())
            kept, is_replaced = [], False
            for line in path.read_text().splitlines():
                is_replaced = line.startswith(keys) if line[:1].isalpha() else is_replaced
                kept += [] if is_replaced else [line]
            write(path, "\n".join([*kept, lines]))
    raise AssertionError(errors)


def shade(frame):
    """Each image is one grey, which tells its frame."""
    return 20 + 4 * frame


def picture(frame):
    return Image.new("RGB", (WIDTH, HEIGHT), (shade(frame),) * 3)


def write_video(path, frames=FRAMES, codec="mpeg4", rate=10, **options):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate, options, width=WIDTH, height=HEIGHT, bit_rate=2_000_000)
        for frame in range(frames):
            container.mux(stream.encode(av.VideoFrame.from_image(picture(frame))))
        container.mux(stream.encode())
    return path


def csv_text():
    lines = [",".join(map(str, [frame, name, *p, *r.as_quat()])) for frame, name, r, p in rows()]
    return "\n".join(["frame,class,x,y,z,qx,qy,qz,qw", *lines, ""])


def write_loose_files(folder):
    """A table, a video and a calibration, as someone might drop them."""
    write(folder / "poses.csv", csv_text())
    write(folder / "camera_info.yaml", CAMERA_INFO)
    write_video(folder / "clip.mp4")
    return folder


def tum_line(time, rotation, position):
    return " ".join(map(str, [time, *position, *rotation.as_quat()])) + "\n"


def write_tum(folder, start=EPOCH):
    for late, name in enumerate(SIZES):
        lines = (tum_line(start + frame / 10 + late / 1000, *pose(name, frame)) for frame in range(FRAMES))
        write(folder / f"{name}.txt", "# timestamp tx ty tz qx qy qz qw\n" + "".join(lines))
    times = np.arange(-1, 20) / 25  # faster than the detector, and out of step with it
    write(folder / "camera.txt", "".join(tum_line(start + time, *camera_pose(time)) for time in times))
    return folder


def dope_object(name, frame, per_metre=100):
    rotation, position = pose(name, frame)
    signs = [
        [1, -1, 1],
        [-1, -1, 1],
        [-1, 1, 1],
        [1, 1, 1],
        [1, -1, -1],
        [-1, -1, -1],
        [-1, 1, -1],
        [1, 1, -1],
        [0] * 3,
    ]
    pixels = (rotation.apply(np.array(signs) * SIZES[name] / 2) + position) @ K.T
    return {
        "class": name,
        "location": (position * per_metre).tolist(),
        "quaternion_xyzw": rotation.as_quat().tolist(),
        "projected_cuboid": (pixels[:, :2] / pixels[:, 2:]).tolist(),
    }


def write_dope(folder, names=tuple(SIZES), change=lambda record: record, camera_data=None, per_metre=100):
    for frame in range(FRAMES):
        objects = [change(dope_object(name, frame, per_metre)) for name in names]
        write(
            folder / f"{frame:06d}.json", json.dumps({"camera_data": camera_data or {}, "objects": objects}, indent=2)
        )
        picture(frame).save(folder / f"{frame:06d}.png")
    return folder


def write_foundationpose(folder, name="mug", stem=lambda frame: f"{frame:07d}"):
    (folder / "ob_in_cam").mkdir(parents=True)
    for frame in range(FRAMES):
        np.savetxt(folder / "ob_in_cam" / f"{stem(frame)}.txt", matrix(*pose(name, frame)))
    return folder


def write_ycb_video(root, names=tuple(SIZES)):
    write(root / "image_sets/classes.txt", "box\nmug\n")
    for name, size in SIZES.items():
        write(root / "models" / name / "points.xyz", "0 0 0\n{} {} {}\n".format(*size))
    (folder := root / "data/0003").mkdir(parents=True)
    for frame in range(FRAMES):
        record = {
            "cls_indexes": np.array([[list(SIZES).index(name) + 1] for name in names], np.uint8),
            "poses": np.stack([matrix(*pose(name, frame))[:3] for name in names], -1).squeeze(),
            "vertmap": np.zeros((HEIGHT, WIDTH, 3), np.float32),
            "intrinsic_matrix": K,
            "rotation_translation_matrix": np.linalg.inv(matrix(*camera_pose(frame)))[:3],
        }
        scipy.io.savemat(folder / f"{frame + 1:06d}-meta.mat", record, do_compression=frame % 2)
        picture(frame).save(folder / f"{frame + 1:06d}-color.png")
        picture(0).save(folder / f"{frame + 1:06d}-depth.png")
    return folder
