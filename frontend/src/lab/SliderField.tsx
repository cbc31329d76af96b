import { useId } from "preact/hooks";
import type { Slider } from "../api/messages";
import { clamp } from "../ui/numbers";
import "./slider.css";

const NOTCHES = 100;

interface Props {
  slider: Slider;
  value: number;
  onChange(value: number): void;
}

/** A track for exploring, and a field for an exact value. */
export function SliderField({ slider, value, onChange }: Props) {
  const id = useId();
  const { least, most, log, whole, title, unit } = slider;
  const [bend, unbend] = log ? [Math.log, Math.exp] : [Number, Number];
  const notches = whole && !log ? most - least : NOTCHES;
  const step = (bend(most) - bend(least)) / notches;
  const notch = Math.round((bend(value) - bend(least)) / step);

  function slideTo(to: number) {
    const exact = unbend(bend(least) + to * step);
    const rounded = whole ? Math.round(exact) : Number(exact.toPrecision(3));
    // Where several notches round to one whole number, an arrow key must still move on.
    onChange(clamp(rounded === value && whole ? value + Math.sign(to - notch) : rounded, least, most));
  }

  return (
    <div class={value === slider.default ? "slider" : "slider changed"}>
      <label for={id} class="term clip" title={slider.hint}>
        {title}
      </label>
      <input
        type="number"
        aria-label={`${title}, exactly`}
        title={`From ${least} to ${most}; by default ${slider.default}`}
        min={least}
        max={most}
        step={whole ? 1 : "any"}
        value={value}
        onChange={({ currentTarget: field }) => field.value && field.reportValidity() && onChange(field.valueAsNumber)}
      />
      <span class="muted">{unit}</span>
      <input
        id={id}
        type="range"
        min={0}
        max={notches}
        value={notch}
        aria-valuetext={`${value} ${unit}`}
        onInput={(event) => slideTo(event.currentTarget.valueAsNumber)}
      />
    </div>
  );
}
