import {
  Group,
  type Mesh,
  type Object3D,
  PerspectiveCamera,
  type Ray,
  Raycaster,
  Scene,
  Vector2,
  Vector3,
  WebGLRenderer,
} from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import type { Drawing, Orbit } from "../../api/messages";
import type { Point } from "../../debugger/place";
import { pick } from "../../paint/strokes";
import type { Size } from "../../ui/hooks";
import { Lines } from "./lines";

/** The three.js side of the 3D view. It renders on change only. Points in and out are in the run's world. */
export class Stage {
  readonly #renderer: WebGLRenderer;
  readonly #camera = new PerspectiveCamera();
  readonly #lines = new Lines();
  readonly #world = new Group().add(this.#lines);
  readonly #scene = new Scene().add(this.#world);
  readonly #controls: OrbitControls;
  #size: Size = { width: 0, height: 0 };
  #scheduled = 0;

  constructor(
    canvas: HTMLCanvasElement,
    private readonly onOrbit: (eye: Point, target: Point) => void,
  ) {
    this.#lines.renderOrder = 1;
    this.#renderer = new WebGLRenderer({ canvas, antialias: true, alpha: true });
    this.#controls = new OrbitControls(this.#camera, canvas);
    this.#controls.zoomToCursor = true;
    let moved = false;
    this.#controls.addEventListener("start", () => {
      moved = false;
    });
    this.#controls.addEventListener("change", () => {
      moved = true;
      this.redraw();
    });
    this.#controls.addEventListener("end", () => moved && this.#report());
  }

  look({ up, field_of_view }: Pick<Orbit, "up" | "field_of_view">, eye: Point, target: Point) {
    // The controls turn about +y, so the world is stood upright.
    this.#world.quaternion.setFromUnitVectors(new Vector3(...up), new Vector3(0, 1, 0));
    this.#camera.position.copy(this.#world.localToWorld(new Vector3(...eye)));
    this.#controls.target.copy(this.#world.localToWorld(new Vector3(...target)));
    this.#camera.fov = field_of_view;
    this.#controls.update();
    this.redraw();
  }

  zoom(factor: number) {
    this.#controls.dollyIn(1 / factor);
    this.#report();
  }

  turn(right: number, down: number) {
    this.#controls.rotateLeft(-right);
    this.#controls.rotateUp(-down);
    this.#report();
  }

  resize(size: Size) {
    this.#size = size;
    this.#renderer.setDrawingBufferSize(size.width, size.height, devicePixelRatio);
    this.redraw();
  }

  show(drawing: Drawing, highlight?: string) {
    this.#lines.show(drawing, highlight);
    this.redraw();
  }

  /** Puts solids under the lines, until the function that it gives is called. */
  hold(solids: Object3D) {
    this.#world.add(solids);
    this.redraw();
    return () => {
      this.#world.remove(solids);
      solids.traverse((child) => (child as Partial<Mesh>).geometry?.dispose());
    };
  }

  onScreen(point: Vector3): [number, number] {
    const { x, y } = this.#world.localToWorld(point.clone()).project(this.#camera);
    return [((1 + x) / 2) * this.#size.width, ((1 - y) / 2) * this.#size.height];
  }

  rayAt(x: number, y: number): Ray {
    const caster = new Raycaster();
    caster.setFromCamera(new Vector2((2 * x) / this.#size.width - 1, 1 - (2 * y) / this.#size.height), this.#camera);
    return caster.ray.applyMatrix4(this.#world.matrixWorld.clone().invert());
  }

  objectAt(drawing: Drawing, x: number, y: number): string | undefined {
    return pick(drawing, (end) => this.onScreen(new Vector3().fromArray(drawing.segments, 3 * end)), x, y);
  }

  dispose() {
    cancelAnimationFrame(this.#scheduled);
    this.#controls.dispose();
    this.#renderer.dispose();
    this.#renderer.forceContextLoss();
  }

  #report() {
    const inWorld = (point: Vector3) => this.#world.worldToLocal(point.clone()).toArray();
    this.onOrbit(inWorld(this.#camera.position), inWorld(this.#controls.target));
  }

  redraw() {
    this.#scheduled ||= requestAnimationFrame(() => {
      this.#scheduled = 0;
      const [distance, { width, height }] = [this.#controls.getDistance(), this.#size];
      if (height === 0) return;
      Object.assign(this.#camera, {
        aspect: width / height,
        near: distance / 100,
        far: distance * 1000,
      }).updateProjectionMatrix();
      this.#lines.scaleDashes(height / this.#camera.getViewSize(distance, new Vector2()).y);
      this.#renderer.render(this.#scene, this.#camera);
    });
  }
}
