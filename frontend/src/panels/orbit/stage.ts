import { PerspectiveCamera, Scene, Vector2, Vector3, WebGLRenderer } from "three";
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
  readonly #scene = new Scene().add(this.#lines);
  readonly #controls: OrbitControls;
  #size: Size = { width: 0, height: 0 };
  #scheduled = 0;

  constructor(
    canvas: HTMLCanvasElement,
    private readonly onOrbit: (eye: Point, target: Point) => void,
  ) {
    this.#renderer = new WebGLRenderer({ canvas, antialias: true, alpha: true });
    this.#controls = new OrbitControls(this.#camera, canvas);
    this.#controls.zoomToCursor = true;
    let moved = false;
    this.#controls.addEventListener("start", () => {
      moved = false;
    });
    this.#controls.addEventListener("change", () => {
      moved = true;
      this.#render();
    });
    this.#controls.addEventListener("end", () => moved && this.#report());
  }

  look({ up, field_of_view }: Orbit, eye: Point, target: Point) {
    // The controls turn about +y, so the world is stood upright.
    this.#lines.quaternion.setFromUnitVectors(new Vector3(...up), new Vector3(0, 1, 0));
    this.#camera.position.copy(this.#lines.localToWorld(new Vector3(...eye)));
    this.#controls.target.copy(this.#lines.localToWorld(new Vector3(...target)));
    this.#camera.fov = field_of_view;
    this.#controls.update();
    this.#render();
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
    this.#render();
  }

  show(drawing: Drawing, highlight?: string) {
    this.#lines.show(drawing, highlight);
    this.#render();
  }

  objectAt(drawing: Drawing, x: number, y: number): string | undefined {
    const locate = (end: number): [number, number] => {
      const point = this.#lines.localToWorld(new Vector3().fromArray(drawing.segments, 3 * end)).project(this.#camera);
      return [((1 + point.x) / 2) * this.#size.width, ((1 - point.y) / 2) * this.#size.height];
    };
    return pick(drawing, locate, x, y);
  }

  dispose() {
    cancelAnimationFrame(this.#scheduled);
    this.#controls.dispose();
    this.#renderer.dispose();
    this.#renderer.forceContextLoss();
  }

  #report() {
    const inWorld = (point: Vector3) => this.#lines.worldToLocal(point.clone()).toArray();
    this.onOrbit(inWorld(this.#camera.position), inWorld(this.#controls.target));
  }

  #render() {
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
