import { choose, place } from "../../debugger/place";
import type { Session, Shown } from "../../debugger/session";
import { Picture } from "../../paint/Picture";
import { chance } from "../../ui/numbers";
import "./collage.css";

/** The heaviest particles side by side, as in the thesis's Fig. 3-3a. */
export function Collage({ session, shown: { view, photo } }: { session: Session; shown: Shown }) {
  const columns = Math.ceil(Math.sqrt(view.cells.length));
  if (columns === 0)
    return <p class="empty">No object is believed present yet. Press N for the next frame with detections.</p>;
  const aspect = (columns * view.camera.width) / (Math.ceil(view.cells.length / columns) * view.camera.height);
  return (
    <div class="collage" style={{ "--columns": columns, "--aspect": aspect }}>
      {view.cells.map(({ rank, probability, drawing }) => (
        <button
          key={rank}
          type="button"
          title="Show this particle alone"
          onClick={() => choose({ view: null, mode: "particle", particle: rank })}
        >
          <Picture
            label={`Particle ${rank}`}
            camera={view.camera}
            drawing={drawing}
            photo={photo}
            crop={place.crop.value}
            highlight={session.highlighted.value}
          />
          <span class="caption">
            #{rank} · {chance(probability)}
          </span>
        </button>
      ))}
    </div>
  );
}
