"""`scenescope grammar`: learn a grammar from labelled rooms, parse rooms with it, and score it."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scenescope.cli import options
from scenescope.errors import UserError
from scenescope.progress import progress_bars, unheard

if TYPE_CHECKING:
    from scenescope.rooms.room import Room

grammar = typer.Typer(help="Learn a grammar of rooms, and parse rooms into labelled hierarchies.", no_args_is_help=True)

Rooms = Annotated[list[Path], typer.Argument(metavar="ROOM", help="Scene files, glTF, GLB, COLLADA or OBJ.")]
Terms = Annotated[str, typer.Option(metavar="default|slides", help="What measures best, or the slides' own terms.")]
_METHODS = "shape|flat|hierarchy"


@grammar.command()
def learn(
    rooms: Rooms,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Gets the grammar, as JSON.")],
    method: Annotated[
        str, typer.Option(metavar=_METHODS, help="Sizes alone, rooms of objects, or of groups.")
    ] = "hierarchy",
    terms: Terms = "default",
    scale: options.RoomScale = None,
    up: options.Up = None,
) -> None:
    """Learn from labelled rooms. Groups are taken from a room's hierarchy, or else derived from its layout."""
    from scenescope.rooms.grammars import learn_grammar
    from scenescope.wording import counted

    choices: dict[str, Any] = {"method": method, "terms": terms}
    opened = _read(rooms, scale, up)
    learned = learn_grammar(opened, out, **choices)
    if guessed := sum(item.confidence is not None for room in opened for item in room.scene.objects):
        print(f"{counted(guessed, 'label')} came from a parse, and were learned as they stand.", file=sys.stderr)
    counts = {"label": len(learned.labels), "rule": len(learned.rules), "room type": len(learned.room_types)}
    summary = ", ".join(counted(count, noun) for noun, count in counts.items())
    print(f"Learned from {counted(learned.rooms, 'room')}: {summary}.", file=sys.stderr)
    print(out)


@grammar.command()
def parse(
    rooms: Rooms,
    grammar_file: Annotated[Path, typer.Option("--grammar", metavar="FILE", help="From `grammar learn`.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets a scene file for each room, named after it.")],
    scale: options.RoomScale = None,
    up: options.Up = None,
    split: options.Split = False,
) -> None:
    """Join parts into objects, label them and group them. Labels that a room already has are kept."""
    from scenescope.rooms.grammars import open_grammar, parse_room
    from scenescope.rooms.writing import check_destination

    learned, opened = open_grammar(grammar_file), _read(rooms, scale, up, split)
    inputs, claimed = (grammar_file, *(source for room in opened for source in room.sources)), dict[str, Path]()
    for room in opened:
        if (other := claimed.setdefault(room.name.casefold(), room.path)) != room.path:
            raise UserError(f"{other} and {room.path} would both be written to {room.name}.json. Parse them apart.")
        check_destination(out / f"{room.name}.json", inputs)
    scales, is_alone = [], len(opened) == 1
    with progress_bars(True, "groups" if is_alone else "rooms") as progress:
        for room in opened:
            written = out / f"{room.name}.json"
            scales.append(parse_room(room, learned, written, progress=progress if is_alone else unheard).scale)
            if not is_alone:
                progress("Parsing", len(scales), len(opened))
    for room, factor in zip(opened, scales, strict=True):
        if factor != 1:
            judged = f"its things seem {factor:.2g} times the size of the grammar's, and were labelled accordingly"
            print(f"{room.path}: {judged}. The sizes in the file are as they were.", file=sys.stderr)
    sys.stdout.writelines(f"{out / room.name}.json\n" for room in opened)


@grammar.command()
def evaluate(
    rooms: Rooms,
    method: Annotated[list[str] | None, typer.Option(metavar=_METHODS, help="Only this; it may be repeated.")] = None,
    terms: Terms = "default",
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="Room i, in sorted order, is in fold i % N.")] = 5,
    family: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Rooms to keep in one fold, besides near copies; it may be repeated."),
    ] = None,
    grammar_file: Annotated[
        Path | None, typer.Option("--grammar", metavar="FILE", help="Score this one, on the labels that it knows.")
    ] = None,
    cut: Annotated[bool, typer.Option("--cut", help="First cut each object into two to four parts.")] = False,
    seed: Annotated[int, typer.Option(min=0, metavar="S", help="For the cuts.")] = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    figure: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the confusion matrix: .png, .svg or .pdf.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every score and the whole matrix as JSON.")] = False,
    scale: options.RoomScale = None,
    up: options.Up = None,
) -> None:
    """Cross-validate by room, with labels and supports hidden: shape alone, a flat grammar and a hierarchy."""
    from scenescope.figures.chart_files import check_figure, save_figure
    from scenescope.rooms.scoring import evaluate_grammar

    if figure is not None:
        check_figure(figure)
    if grammar_file and (method or family or terms != "default"):
        raise UserError("With --grammar nothing is learned. Leave out --method, --terms and --family.")
    choices: dict[str, Any] = {"terms": terms, "folds": folds, "cut": cut, "seed": seed} | (
        {"methods": method} if method else {}
    )
    choices["families"] = [[name.strip() for name in names.split(",")] for names in family or ()]
    opened = _read(rooms, scale, up)
    with progress_bars(True, "folds") as progress:
        scores = evaluate_grammar(
            opened, grammar_file, workers=workers, scheduler=scheduler, progress=progress, **choices
        )
    print(json.dumps(scores.as_json(), indent=1) if as_json else scores.as_text(), flush=True)
    if figure is not None:
        save_figure(scores.charts, figure)


def _read(paths: list[Path], scale: float | None, up: str | None, split: bool = False) -> "list[Room]":
    from scenescope.rooms.grammars import room_files
    from scenescope.rooms.room import read_room

    rooms = [read_room(file, scale=scale, up=up, split=split) for file in room_files(paths)]
    sys.stderr.writelines(f"{notice}\n" for room in rooms for notice in room.notices)
    return rooms
