"""The sizes beyond which input is refused at once. docs/files.md lists them."""

from scenescope.errors import UserError

TRACKED_OBJECTS = 200
STRUCTURE_OBJECTS = 300
SCENE_OBJECTS = 10_000
ROOM_PARTS = 5_000
ROOM_TRIANGLES = 10_000_000  # with every copy counted
ROOM_TEXT_BYTES = 256 << 20  # an OBJ or COLLADA file, which takes many times its size to read
ROOM_DEPTH = 32  # groups within groups
DIAGRAM_NODES = 1_500
FRAMES = 200_000
ROWS_PER_FRAME = 5_000
SIMULATED_POSES = 1_000_000  # objects times frames
GRAMMAR_PARTS = 50_000  # in all the rooms that one is learned from
GRAMMAR_LABELS = 2_000
GRAMMAR_BYTES = 256 << 20
IMAGE_PIXELS = 50_000_000
DOCUMENT_BYTES = 16 << 20  # a scene or settings file
DATA_BYTES = 1 << 30  # results, ground truth, cameras or a mesh
ARCHIVE_BYTES = 256 << 20  # a mesh in a zip, tar or bz2 file, once unpacked
RECORDING_BYTES = 1 << 40  # a video or a bag, which is never read whole into memory
DOCUMENT_VALUES = 1_000_000  # with every YAML alias written out
DOCUMENT_DEPTH = 100
PARTICLE_BYTES = 4 << 30
REQUEST_BYTES = 64 << 20  # the editor sends a scene file twice, as JSON text
UPLOAD_BYTES = 1 << 30  # in one upload
UPLOAD_FILES = 20_000


def check(count: int, limit: int, what: str, where: object, cure: str) -> None:
    if count > limit:
        raise UserError(f"{where}: {count:,} {what} are more than the limit of {limit:,}. {cure}")


def check_particles(particles: int, objects: int) -> None:
    """A particle holds some 40 numbers per object and one per pair, and a step makes about six copies."""
    affordable = PARTICLE_BYTES // (6 * 8 * max(objects, 1) * (objects + 40))
    check(particles, affordable, "particles", f"For {objects} objects", "Lower --particles.")


def check_seed(seed: int) -> None:
    if seed < 0:
        raise UserError(f"The seed is {seed}; give 0 or more.")
