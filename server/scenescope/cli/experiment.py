"""`scenescope experiment`: the Lab's figures and their numbers."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from scenescope.errors import UserError


def experiment(
    name: Annotated[str, typer.Argument(metavar="NAME|all", help="fig4-1 to fig4-7, as in Garrett's thesis.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets NAME.png, NAME.svg and the numbers, NAME.json.")],
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="SLIDER=VALUE", help="Move a slider, in each experiment that has it."),
    ] = None,
    formats: Annotated[
        list[str] | None, typer.Option("--format", metavar="png|svg|pdf", help="Only this format; may be repeated.")
    ] = None,
    theme: Annotated[Literal["light", "dark"], typer.Option(help="The figures' colours.")] = "light",
) -> None:
    """Enumerate the posteriors of the thesis's chapter 4, and write each figure with its numbers."""
    from scenescope.documents import suggestion
    from scenescope.lab import results

    if wrong := [text for text in settings or () if "=" not in text]:
        raise UserError(f"--set {wrong[0]}: give a slider and its value, such as --set sigma_slack_cm=2.")
    values = {key.strip(): value for key, _, value in (text.partition("=") for text in settings or ())}
    if name == "all":
        sliders = {each.name: [slider.name for slider in each.sliders] for each in results.experiments()}
        known = sorted(set().union(*sliders.values()))
        if wrong := [key for key in values if key not in known]:
            raise UserError(f"No experiment has a slider {wrong[0]!r}. {suggestion(wrong[0], known)}")
        orders = {each: {key: values[key] for key in own if key in values} for each, own in sliders.items()}
    else:
        orders = {name: values}
    for result in [results.experiment(each, **own) for each, own in orders.items()]:  # any mistake before any file
        result.save(out, formats or ("png", "svg"), theme)
        print(result.as_text())
