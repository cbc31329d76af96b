"""The grammar's figures in docs/grammar.md: `python -m benchmarks.grammar_accuracy SHARED`."""

import re
import sys
from pathlib import Path

import scenescope
from scenescope.rooms.scores import GrammarScores


def show(title: str, scores: GrammarScores) -> None:
    print(f"\n## {title}\n", *scores.as_text().split("\n\n")[:2], sep="\n", flush=True)


def stanford_families(rooms: Path) -> list[list[str]]:
    """As the data set's notes list them."""
    listed = re.findall(r"\d{3}(?: \d{3})+", (rooms / "SOURCES.md").read_text("utf-8"))
    known = {path.stem for path in (rooms / "stanford-boxes").iterdir()}
    return [[name for number in family.split() if (name := f"scene-{number}") in known] for family in listed]


def main(shared: Path) -> None:
    rooms = shared / "data" / "rooms"
    ithor, stanford = rooms / "ithor-boxes", rooms / "stanford-boxes"
    show("iTHOR", scenescope.evaluate_grammar(ithor))
    show("iTHOR, with the slides' terms", scenescope.evaluate_grammar(ithor, terms="slides"))
    show("iTHOR, cut", scenescope.evaluate_grammar(ithor, cut=True))
    show(
        "iTHOR, cut, with each face moved by 1%",
        scenescope.evaluate_grammar(ithor, methods=["hierarchy"], cut=True, jitter=0.01),
    )
    show("Stanford, by family", scenescope.evaluate_grammar(stanford, families=stanford_families(rooms)))
    for method in ("shape", "flat", "hierarchy"):
        grammar = scenescope.learn_grammar(ithor, method=method)
        show("Stanford, with the iTHOR grammar", scenescope.evaluate_grammar(stanford, grammar))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
