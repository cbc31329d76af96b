/** A room's surfaces in three.js: three merged meshes, whatever the number of parts. */
import {
  Box3,
  BufferAttribute,
  BufferGeometry,
  type Color,
  DirectionalLight,
  DoubleSide,
  FrontSide,
  Group,
  HemisphereLight,
  LineBasicMaterial,
  LineSegments,
  Mesh,
  MeshLambertMaterial,
  type Ray,
  Vector3,
} from "three";
import type { RoomSurfaces, Triangles } from "../api/messages";

const GLASS_OPACITY = 0.3;
const BOX_EDGES = [0, 1, 2, 3, 4, 5, 6, 7].flatMap((from) =>
  [1, 2, 4].flatMap((bit) => (from & bit ? [] : [from, from | bit])),
);

class Batch extends Mesh<BufferGeometry, MeshLambertMaterial> {
  constructor(
    readonly triangles: Triangles,
    readonly kind: "solid" | "walls" | "glass",
  ) {
    const geometry = new BufferGeometry()
      .setAttribute("position", new BufferAttribute(triangles.corners, 3))
      .setAttribute("color", new BufferAttribute(new Float32Array(triangles.corners.length), 3));
    const side = kind === "walls" ? FrontSide : DoubleSide;
    // Pushed back a little, so that the edges of boxes show.
    const offset = { polygonOffset: true, polygonOffsetFactor: 1, polygonOffsetUnits: 1 };
    super(geometry, new MeshLambertMaterial({ vertexColors: true, flatShading: true, side, ...offset }));
  }

  /** The numbers of a part's first vertex and of the one after its last. */
  span(part: number): [number, number] {
    return [3 * (this.triangles.offsets[part] ?? 0), 3 * (this.triangles.offsets[part + 1] ?? 0)];
  }

  /** How far along a ray it first meets a part. */
  distance(ray: Ray, part: number): number {
    const [a, b, c, hit] = [new Vector3(), new Vector3(), new Vector3(), new Vector3()];
    const [[first, end], corners] = [this.span(part), this.triangles.corners];
    let nearest = Infinity;
    for (let at = 3 * first; at < 3 * end; at += 9) {
      a.fromArray(corners, at);
      if (
        ray.intersectTriangle(a, b.fromArray(corners, at + 3), c.fromArray(corners, at + 6), this.kind === "walls", hit)
      )
        nearest = Math.min(nearest, hit.distanceTo(ray.origin));
    }
    return nearest;
  }
}

export class Solids extends Group {
  readonly bounds: Box3[];
  readonly #batches: Batch[];
  readonly #edges = new LineSegments(
    new BufferGeometry(),
    new LineBasicMaterial({ color: "#14171c", transparent: true, opacity: 0.4 }),
  );
  #shown: boolean[] = [];
  #painted: Color[] = [];

  constructor(private readonly surfaces: RoomSurfaces) {
    super();
    this.#batches = (["solid", "walls", "glass"] as const).map((kind) => new Batch(surfaces[kind], kind));
    this.bounds = surfaces.is_box.map((_, part) => new Box3().setFromPoints(this.corners(part)));
    const [sky, sun] = [new HemisphereLight("#ffffff", "#8f8f96", 2.1), new DirectionalLight("#ffffff", 1.1)];
    sky.position.set(0, 0, 1);
    sun.position.set(0.9, -0.45, 1);
    this.add(sky, sun, ...this.#batches, this.#edges);
  }

  corners(part: number): Vector3[] {
    return Array.from({ length: 8 }, (_, corner) =>
      new Vector3().fromArray(this.surfaces.boxes, 24 * part + 3 * corner),
    );
  }

  /** The twelve edges of each of these parts' boxes, as pairs of points. */
  edgesOf(parts: number[]): Float32Array {
    const ends = new Float32Array(parts.length * BOX_EDGES.length * 3);
    let at = 0;
    for (const part of parts)
      for (const corner of BOX_EDGES)
        ends.set(this.surfaces.boxes.subarray(24 * part + 3 * corner).subarray(0, 3), 3 * at++);
    return ends;
  }

  /** Says whether any colour has changed, since drawing a large room again is slow. */
  paint(colours: Color[]): boolean {
    const changed = [...colours.entries()].filter(([part, colour]) => !this.#painted[part]?.equals(colour));
    if (changed.length === 0) return false;
    this.#painted = colours;
    for (const batch of this.#batches) {
      const attribute = batch.geometry.getAttribute("color");
      for (const [part, { r, g, b }] of changed)
        for (let [vertex, end] = batch.span(part); vertex < end; vertex++) attribute.setXYZ(vertex, r, g, b);
      attribute.needsUpdate = true;
    }
    return true;
  }

  show(shown: boolean[], isSeeThrough: boolean) {
    this.#shown = shown;
    const parts = [...shown.keys()].filter((part) => shown[part]);
    for (const batch of this.#batches) {
      const [vertices, transparent] = [
        new Uint32Array(batch.triangles.corners.length / 3),
        isSeeThrough || batch.kind === "glass",
      ];
      let count = 0;
      for (const part of parts) for (let [vertex, end] = batch.span(part); vertex < end; ) vertices[count++] = vertex++;
      batch.geometry.dispose();
      batch.geometry.setIndex(new BufferAttribute(vertices.subarray(0, count), 1));
      const opacity = transparent ? GLASS_OPACITY : 1;
      batch.material.setValues({ transparent, opacity, depthWrite: !transparent, forceSinglePass: true });
      batch.material.needsUpdate = true;
    }
    this.#edges.geometry.dispose();
    const ends = this.edgesOf(parts.filter((part) => this.surfaces.is_box[part]));
    this.#edges.geometry = new BufferGeometry().setAttribute("position", new BufferAttribute(ends, 3));
  }

  /** The nearest part on a ray or, where that is a box of glass, what the ray meets inside it. */
  partOn(ray: Ray): number | undefined {
    const hits = [...this.bounds.entries()]
      .filter(([part, bounds]) => this.#shown[part] && ray.intersectsBox(bounds))
      .flatMap(([part]) =>
        this.#batches.map((batch) => ({ part, kind: batch.kind, distance: batch.distance(ray, part) })),
      )
      .filter(({ distance }) => distance < Infinity)
      .sort((a, b) => a.distance - b.distance);
    const extent = (part: number) => this.bounds[part]?.getSize(new Vector3()).length() ?? 0;
    let found = hits[0];
    for (const next of hits.slice(1)) {
      if (found?.kind !== "glass") break;
      const isInside = this.bounds[found.part]?.containsPoint(ray.at(next.distance, new Vector3()));
      if (isInside && extent(next.part) < extent(found.part)) found = next;
    }
    return found?.part;
  }
}
