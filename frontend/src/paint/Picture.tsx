import type { ComponentProps } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Drawing } from "../api/messages";
import { theme, themeColour } from "../shell/theme";
import { type Size, useSize } from "../ui/hooks";
import { type Placement, paint } from "./strokes";

export type Crop = [left: number, top: number, right: number, bottom: number];

/** Integers are pixels' centres. */
export const wholeOf = ({ width, height }: Size): Crop => [-0.5, -0.5, width - 0.5, height - 0.5];

export function placementOf([left, top, right, bottom]: Crop, screen: Size): Placement {
  const scale = Math.min(screen.width / (right - left), screen.height / (bottom - top));
  return { scale, x: (screen.width - scale * (left + right)) / 2, y: (screen.height - scale * (top + bottom)) / 2 };
}

/** A context that takes CSS pixels and is sharp on any display. */
export function cleared(
  canvas: HTMLCanvasElement | null,
  { width, height }: Size,
): CanvasRenderingContext2D | undefined {
  const context = canvas?.getContext("2d");
  if (!canvas || !context || width === 0 || height === 0) return undefined;
  const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  context.reset();
  context.scale(across / width, down / height);
  return context;
}

interface Props extends Omit<ComponentProps<"canvas">, "ref"> {
  label: string;
  camera: Size;
  drawing: Drawing;
  photo?: ImageBitmap;
  crop?: Crop | null;
  highlight?: string;
}

/** A drawing in a camera's pixels, over its photo or a plain backdrop. */
export function Picture({ label, camera, drawing, photo, crop, highlight, ...rest }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(canvas);
  useLayoutEffect(() => {
    const context = cleared(canvas.current, size);
    if (!context) return;
    const [left, top, right, bottom] = crop ?? wholeOf(camera);
    const placement = placementOf([left, top, right, bottom], size);
    const { scale, x, y } = placement;
    context.rect(
      ...([left * scale + x, top * scale + y, (right - left) * scale, (bottom - top) * scale].map(Math.round) as Crop),
    );
    context.clip();
    const frame = [x - scale / 2, y - scale / 2, camera.width * scale, camera.height * scale] as const;
    context.fillStyle = themeColour("backdrop");
    if (photo) context.drawImage(photo, ...frame);
    else context.fillRect(...frame);
    paint(context, drawing, placement, highlight);
  }, [size, drawing, photo, crop, highlight, theme.value]);
  return <canvas ref={canvas} class="picture" role="img" aria-label={label} {...rest} />;
}
