"""A damaged request is answered or refused, and never fails the server. `--rounds 50` makes it a campaign."""

import json
from pathlib import Path

import msgpack
import numpy as np
import pytest

from scenescope.api.app import create_app
from scenescope.api.library import Library
from scenescope.errors import UserError
from scenescope.live import wire
from scenescope.runs import codec
from scenescope.runs.record import Run
from tests.faults.campaign import campaign
from tests.faults.inputs import check_beliefs
from tests.faults.mutation import mutated_bytes, mutated_value
from tests.faults.requests import question_kinds, routes
from tests.runs.samples import bare_snapshot, factored_snapshot, stack_sequence

ROUTES = routes(create_app(Library([], None, Path("unused")), None, ""))


def answered(response):
    assert response.status_code < 500, response.text
    if response.is_error:
        assert isinstance(response.json()["detail"], str)
        raise UserError
    return response


def check_run(client, run):
    problem = client.wait(run)["problem"]
    assert "failed" not in (problem or ""), problem
    check_beliefs(map((record := Run(Path(run))).belief, range(len(record))))


@pytest.mark.parametrize(("method", "route"), ROUTES)
def test_every_route_answers_or_refuses(app_client, drawer, work_in_process, rounds, method, route):
    def case(rng, note):
        request = drawer.request(method, route, rng)
        parts = {place: part for place, part in request.parts.items() if part}
        request = request.having(mutated_value(parts, rng) if parts and rng.random() < 0.8 else parts)
        note(request.parts)
        response = answered(request.send(app_client))
        if method == "POST" and response.text.startswith(f'"{app_client.app.state.services.library.workspace}/runs/'):
            check_run(app_client, response.json())

    takes_input = {"parameters", "requestBody"} & app_client.app.openapi()["paths"][route][method.lower()].keys()
    campaign(f"{method} {route}", rounds if takes_input else 1, case)


@pytest.mark.parametrize("kind", question_kinds())
def test_every_question_is_answered_or_refused(app_client, drawer, runs, world, rounds, kind):
    def case(rng, note):
        question, run = drawer.question(kind, rng), rng.choice([*runs * 4, world / "scenes/still.yaml"])
        if (choice := rng.random()) < 0.7:
            question["request"] = mutated_value(question["request"], rng)
        note(question := mutated_value(question, rng) if choice > 0.95 else question)
        with app_client.socket(run) as socket:
            socket.send_text(json.dumps(question))
            problem = app_client.unpack(socket.receive_bytes())["problem"]
        assert "terminal has the details" not in (problem or ""), problem
        if problem:
            raise UserError

    campaign(kind, 3 * rounds, case)


def test_a_damaged_log_is_refused_or_can_be_shown(app_client, rounds):
    sequence = stack_sequence(2)

    def damaged(body, rng):
        if rng.random() < 0.2:
            return mutated_bytes(body, rng)
        document = mutated_value(msgpack.unpackb(body, ext_hook=lambda _, data: {"array": listed(data)}), rng)
        try:
            return codec.pack(with_arrays(document))
        except (ValueError, TypeError, OverflowError, AttributeError):
            return body[:-1]

    def listed(data):
        dtype, shape, values = msgpack.unpackb(data)
        return np.frombuffer(values, dtype).reshape(shape).tolist()

    def with_arrays(value):
        if isinstance(value, dict):
            return np.array(value["array"]) if "array" in value else {key: with_arrays(v) for key, v in value.items()}
        return list(map(with_arrays, value)) if isinstance(value, list) else value

    def case(rng, note):
        snapshot = rng.choice([bare_snapshot(3), factored_snapshot(3)])
        bodies = [wire.scene_body(sequence, "log"), wire.frame_body(sequence.frames[0], snapshot)]
        bodies[which] = damaged(bodies[which := rng.choice([0, 1, 1, 1])], rng)
        run = answered(app_client.post("/api/logs", content=bodies[0])).json()
        try:
            answered(app_client.post(f"/api/logs/{run['id']}", content=bodies[1]))
            check_run(app_client, run["path"])
            view = {"kind": rng.choice(["camera", "3d", "collage"]), "mode": "particles"}
            asked = {"kind": "view", "index": 0, "stage": None, "view": view}
            for request in (
                asked,
                {"kind": "detections", "index": 0},
                *({"kind": k} for k in ("info", "timeline", "findings")),
            ):
                problem = app_client.reply(run["path"], request)["problem"]
                assert "terminal has the details" not in (problem or ""), problem
        finally:
            app_client.delete("/api/runs", params={"run": run["path"]})

    campaign("log", 10 * rounds, case)
