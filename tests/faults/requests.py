"""Well-formed requests for every route and every question of the socket, drawn from the app's own schemas."""

import json
import shutil
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from urllib.parse import quote, urlencode

from pydantic import TypeAdapter

import scenescope
from scenescope.api.messages import Question
from scenescope.figures.chart import Axis, chart, line
from scenescope.lab.results import experiments
from scenescope.rooms import labels
from tests.faults import inputs
from tests.formats.samples import csv_text, write
from tests.rooms.samples import write_gltf

QUESTION = TypeAdapter(Question).json_schema()
PATHS = {
    "scene": [*["bop/scene.yaml"] * 5, "bop/test/000001", "scenes/still.yaml", "unsized/poses.csv"],
    "detections": ["bop/results.csv"],
    "dataset": ["bop/scene.yaml", "long/scene.yaml", "long/scene.yaml"],
    "below": [""],
    "path": ["bop/test/000001/rgb/000000.png", "bop"],
    "room": ["rooms/room.gltf"],
    "rooms": ["rooms/exported.json"],
    "grammar": ["grammar-1.json"],
    "settings": ["thesis-settings-1.yaml"],
    "run": ["tracked"],
    "other": ["tracked"],
}
NAMES = ["obj_000001", "obj_000002"]


def write_world(root):
    """Something for each of `PATHS`."""
    scenescope.track(inputs.bop(root / "bop"), root / "tracked")
    shutil.copytree(inputs.STORED / "scenes-1", root / "scenes")
    shutil.copytree(inputs.STORED / "rooms-v1", root / "rooms")
    write_gltf(root / "rooms/room.gltf")
    inputs.table(root / "unsized").unlink()
    for name in ("grammar-1.json", "thesis-settings-1.yaml"):
        shutil.copy(inputs.STORED / name, root)
    head, *rows = csv_text().splitlines()
    write(
        inputs.table(root / "long").with_name("poses.csv"), "\n".join([head, *(n + row for n in "123" for row in rows)])
    )
    return root


@dataclass(frozen=True)
class Request:
    method: str
    route: str
    parts: dict = field(default_factory=dict)  # by "path", "query" and "body"

    def send(self, client):
        def text(value):
            return str(value).encode(errors="surrogatepass")

        parts = {place: self.parts.get(place) for place in ("path", "query")}
        path, query = (values if isinstance(values, dict) else {} for values in parts.values())
        url = self.route
        for key, value in path.items():
            url = url.replace(f"{{{key}}}", quote(text(value)[:2000], safe=""))
        url += "?" + urlencode({key: text(value) for key, value in query.items() if value is not None})
        body = self.parts.get("body", b"")
        if isinstance(body, bytes):
            return client.request(self.method, url, content=body)
        return client.request(self.method, url, content=json.dumps(body), headers={"Content-Type": "application/json"})

    def having(self, parts):
        return replace(self, parts=parts if isinstance(parts, dict) else {})


def routes(app):
    return [(method.upper(), path) for path, methods in app.openapi()["paths"].items() for method in methods]


class Drawer:
    """A value goes by its key's name where the schema alone would hardly give one that is accepted."""

    def __init__(self, client, root, runs):
        self._client, self._openapi = client, client.app.openapi()
        self._schemas = self._openapi["components"]["schemas"] | QUESTION["$defs"]
        scene_text = (root / "bop/scene.yaml").read_text()
        nodes = labels.nodes_of(scenescope.open_room(root / PATHS["room"][0]))
        self._known = {key: [str(root / path) for path in paths] for key, paths in PATHS.items()} | {
            "run": [*runs * 3, str(root / "tracked"), str(root / "scenes/still.yaml")],
            "other": runs,
            "text": [scene_text],
            "original": [scene_text],
            "format": ["svg", "png", "svg", "dot", "csv", "html", "gif"],
            "free": [[[NAMES[1], "x"]], [[NAMES[0], "z"], [NAMES[1], "y"]]],
            "values": [{"sweeps": 2}, {"p_outlier": 0.2, "particles": 3}],
            "revision": [""],
            "block": [0],
            "until": [-1],
            "first": [1],
            "last": [3],
            "stages": [False],
            "crop": [[10, 10, 90, 70]],
            "scenes": ["1", "long"],
            "rank": [1],
            "fitted_on": ["000001"],
            "seeds": [1],
            "Labelling": [json.loads(json.dumps(asdict(labels.Labelling(nodes))))],
            "Chart": [asdict(chart("A", Axis("x"), Axis("y", log=True), [line([0, 1], [1, 2], "l")]))],
            "ExperimentRequest": _experiments(),
            "ExperimentFileRequest": [each | {"file_format": "json"} for each in _experiments()],
            "SettingsFile": [{"name": "a.yaml", "text": "particles: 4"}],
        }
        self._settings = [{"preset": "thesis", "particles": 4, "sweeps": 1, "sigma_walk": 0.01}, {"noise_depth": 0.01}]

    def request(self, method, route, rng):
        operation, parts = self._openapi["paths"][route][method.lower()], {"path": {}, "query": {}}
        for each in operation.get("parameters", []):
            if each["in"] in parts and (each["required"] or rng.random() < 0.7):
                parts[each["in"]][each["name"]] = self.value(each["schema"], each["name"], rng)
        if body := operation.get("requestBody"):
            parts["body"] = self.value(body["content"]["application/json"]["schema"], "", rng)
        if route == "/api/scenes/answers":
            parts["body"] = {"scene": self._known["scene"][-1], "answers": [{"numbers": [0.1, 0.1, 0.1]}] * 2}
        if isinstance(parts.get("body"), dict) and "long" in parts["body"].get("dataset", ""):
            parts["body"]["detections"] = None
        if route == "/api/rooms/labels" and method == "POST":
            parts["body"]["revision"] = self._client.get(route, params={"room": parts["body"]["room"]}).json()[
                "revision"
            ]
        if "upload" in parts["path"]:
            parts["path"]["upload"] = self._client.post("/api/uploads").json()
        if (method, route) == ("DELETE", "/api/runs"):
            fork = {"run": self._known["run"][0], "index": 5, "changes": []}
            parts["query"]["run"] = self._client.post("/api/runs/fork", json=fork).json()
        return Request(method, route, parts)

    def question(self, kind, rng):
        schema = self._schemas[QUESTION["properties"]["request"]["discriminator"]["mapping"][kind].split("/")[-1]]
        return {"id": 1, "request": self.value(schema, "", rng) | {"kind": kind}}

    def value(self, schema, key, rng):
        if name := schema.get("$ref", "").split("/")[-1]:
            return rng.choice(self._known[name]) if name in self._known else self.value(self._schemas[name], key, rng)
        if options := schema.get("anyOf") or schema.get("oneOf"):
            return self.value(rng.choice(options), key, rng)
        if "const" in schema or "enum" in schema:
            return rng.choice(schema.get("enum") or [schema["const"]])
        kind = schema.get("type")
        if key == "other" and kind == "integer":
            return 2
        if key == "settings" and kind == "object":
            return rng.choice(self._settings)
        if key in self._known and kind != "null" and (kind != "array" or key in ("free", "crop")):
            return rng.choice(self._known[key])
        match kind:
            case "object":
                wanted = (*schema.get("required", []), "kind", "detections")
                keys = (
                    item for item in schema.get("properties", {}).items() if item[0] in wanted or rng.random() < 0.3
                )
                return {name: self.value(each, name, rng) for name, each in keys}
            case "array":
                items = schema.get("prefixItems") or [schema["items"]] * rng.choice([1, 1, 2])
                return [self.value(each, key, rng) for each in items]
        plain = {"string": NAMES, "integer": [0, 1, 1, 1, 2], "number": [0.01, 0.5, 1, 40], "boolean": [False, True]}
        return rng.choice(plain.get(kind, [None]))


def question_kinds():
    return list(QUESTION["properties"]["request"]["discriminator"]["mapping"])


@cache
def _experiments():
    return [{"name": each.name, "sliders": {s.name: s.default for s in each.sliders}} for each in experiments()]
