import {
  BufferGeometry,
  Color,
  DoubleSide,
  Float32BufferAttribute,
  Group,
  LineBasicMaterial,
  LineSegments,
  Mesh,
  MeshBasicMaterial,
} from "three";
import { LineMaterial } from "three/addons/lines/LineMaterial.js";
import { LineSegments2 } from "three/addons/lines/LineSegments2.js";
import { LineSegmentsGeometry } from "three/addons/lines/LineSegmentsGeometry.js";
import type { Drawing } from "../../api/messages";
import { HALO, strokesOf } from "../../paint/strokes";

// Painted in order, as in the camera view and in figures: wireframes hide nothing.
const PAINTED = { transparent: true, depthTest: false, vertexColors: true };

class Vertices {
  positions: number[] = [];
  colours: number[] = [];

  add(points: Iterable<number>, colour: string, ...opacity: number[]) {
    const channels = [...new Color(colour), ...opacity];
    const start = this.positions.length;
    for (const value of points) this.positions.push(value);
    for (let index = start; index < this.positions.length; index += 3) this.colours.push(...channels);
  }

  geometry() {
    return new BufferGeometry()
      .setAttribute("position", new Float32BufferAttribute(this.positions, 3))
      .setAttribute("color", new Float32BufferAttribute(this.colours, 4));
  }
}

/** A drawing in the world. Thick lines are slow, so all thin ones, such as a cloud's, share one plain `LineSegments`. */
export class Lines extends Group {
  readonly #thin = new LineBasicMaterial(PAINTED);
  readonly #fill = new MeshBasicMaterial({ ...PAINTED, side: DoubleSide, forceSinglePass: true });
  readonly #thick = new Map<string, LineMaterial>();

  show(drawing: Drawing, highlight?: string) {
    const [thin, fills, thick] = [new Vertices(), new Vertices(), new Map<LineMaterial, Vertices>()];
    const batch = (width: number, opacity: number, dash: number[]) => {
      const material = this.#material(width, opacity, dash);
      const vertices = thick.get(material) ?? new Vertices();
      thick.set(material, vertices);
      return vertices;
    };
    for (const { colour, opacity, width, dash, halo, fill, first, end } of strokesOf(drawing, highlight)) {
      const points = drawing.segments.subarray(first * 6, end * 6);
      if (width <= 1 && dash.length === 0) thin.add(points, colour, opacity);
      else batch(width, opacity, dash).add(points, colour);
      if (fill === 0) continue;
      batch(width + halo, opacity * HALO.opacity, dash).add(points, HALO.colour);
      for (let at = 0; at < points.length; at += 6)
        fills.add([...points.subarray(0, 3), ...points.subarray(at, at + 6)], colour, fill);
    }

    for (const child of this.children) (child as Mesh).geometry.dispose();
    this.clear().add(new LineSegments(thin.geometry(), this.#thin), new Mesh(fills.geometry(), this.#fill));
    for (const [material, { positions, colours }] of [...thick].sort(([a], [b]) => b.linewidth - a.linewidth)) {
      const geometry = new LineSegmentsGeometry().setPositions(positions).setColors(colours);
      this.add(new LineSegments2(geometry, material).computeLineDistances());
    }
    this.children.forEach((child, order) => {
      child.renderOrder = order;
    });
  }

  /** Dashes are given in pixels, and three.js wants them in the world. */
  scaleDashes(pixelsPerMetre: number) {
    for (const material of this.#thick.values()) material.dashScale = pixelsPerMetre;
  }

  #material(linewidth: number, opacity: number, dash: number[]): LineMaterial {
    const key = [linewidth, opacity, dash].join();
    const [dashSize = 1, gapSize = 0] = dash;
    const material =
      this.#thick.get(key) ??
      new LineMaterial({ ...PAINTED, linewidth, opacity, dashed: gapSize > 0, dashSize: dashSize + 1, gapSize });
    this.#thick.set(key, material);
    return material;
  }
}
