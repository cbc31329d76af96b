"""Running an experiment by its name, and saving what it shows. The page, the command and the Python API end here."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path

from scenescope.documents import suggestion
from scenescope.errors import UserError
from scenescope.figures.chart import Chart
from scenescope.figures.view import Theme
from scenescope.files import replacing
from scenescope.lab import outliers, sampling, slack, structure
from scenescope.lab.definition import Experiment, Fact, Runnable, Slider

FORMAT_VERSION = 1

_ALL = (
    structure.still,
    structure.moving,
    sampling.sampler,
    slack.fixed,
    slack.hyperprior,
    slack.at_the_mode,
    outliers.jump,
)
_BY_NAME: dict[str, Runnable] = {each.experiment.name: each for each in _ALL}


@dataclass(frozen=True)
class ExperimentResult:
    experiment: Experiment
    values: dict[str, float]  # of every slider
    charts: list[Chart]
    facts: list[Fact]

    @property
    def numbers(self) -> dict[str, float | None]:
        return {fact.name: fact.value for fact in self.facts}

    def as_text(self) -> str:
        width = max(len(fact.title) for fact in self.facts)
        values = ("none" if fact.value is None else f"{fact.value:.4g} {fact.unit}".strip() for fact in self.facts)
        rows = (
            f"  {fact.title:<{width}}  {value}{f'  ({fact.note})' if fact.note else ''}"
            for fact, value in zip(self.facts, values, strict=True)
        )
        return "\n".join([f"{self.experiment.name}: {self.experiment.title}", *rows])

    def render(self, file_format: str, theme: Theme = "light") -> bytes:
        """As png, svg or pdf; or as json, with the sliders' values, the numbers and every point that is drawn."""
        if file_format == "json":
            about = {"version": FORMAT_VERSION, "name": self.experiment.name, "title": self.experiment.title}
            found = {"sliders": self.values, "numbers": self.numbers, "charts": list(map(asdict, self.charts))}
            return json.dumps(about | found).encode()
        from scenescope.figures.chart_painter import render_charts

        return render_charts(
            self.charts, file_format, f"Fig. {self.experiment.figure}: {self.experiment.title}", 2, theme
        )

    def save(
        self, out: str | PathLike[str], formats: Iterable[str] = ("png", "svg"), theme: Theme = "light"
    ) -> list[Path]:
        """Into a folder, under the experiment's name: the figure in each format, and its numbers as JSON."""
        folder = Path(out)
        if folder.exists() and not folder.is_dir():
            raise UserError(f"{folder} is a file. Give a folder to write the figures into.")
        files = {folder / f"{self.experiment.name}.{each}": self.render(each, theme) for each in (*formats, "json")}
        folder.mkdir(parents=True, exist_ok=True)
        for path, data in files.items():
            with replacing(path) as partial:
                partial.write_bytes(data)
        return list(files)

    def _repr_svg_(self) -> str:
        return self.render("svg").decode()


def experiments() -> list[Experiment]:
    """Each experiment's name, what it shows, and its sliders."""
    return [each.experiment for each in _ALL]


def experiment(name: str, /, **sliders: float | str) -> ExperimentResult:
    """Runs one of chapter 4's experiments, such as "fig4-1". A slider that is not given is at the thesis's value."""
    if name not in _BY_NAME:
        raise UserError(f"There is no experiment {name!r}. There are {', '.join(_BY_NAME)}.")
    chosen = _BY_NAME[name]
    own = {slider.name: slider for slider in chosen.experiment.sliders}
    for key in sliders:
        if key not in own:
            raise UserError(f"{name} has no slider {key!r}. {suggestion(key, own)}")
    values = {key: _checked(slider, sliders.get(key, slider.default), name) for key, slider in own.items()}
    results = chosen.run(**values)
    return ExperimentResult(chosen.experiment, values, results.charts, results.facts)


def _checked(slider: Slider, given: float | str, where: str) -> float:
    try:
        value = float(given)
    except (TypeError, ValueError):
        value = float("nan")
    if not slider.least <= value <= slider.most or (slider.whole and not value.is_integer()):
        wanted = f"a {'whole ' * slider.whole}number from {slider.least:g} to {slider.most:g}"
        raise UserError(f"{where}: {slider.name} should be {wanted}, but is {given}.")
    return int(value) if slider.whole else value
