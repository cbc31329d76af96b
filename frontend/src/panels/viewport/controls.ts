import type { Kind, Layer, Mode } from "../../debugger/place";
import type { Choice } from "../../ui/Choices";

export const KINDS: Choice<Kind>[] = [
  { value: "camera", label: "Camera", hint: "The belief over the frame (1)" },
  { value: "3d", label: "3D", hint: "In orbit, where errors of depth are plain. Drag turns, right-drag pans (2)" },
  { value: "collage", label: "Collage", hint: "The heaviest particles side by side (3)" },
];

export const MODES: Choice<Mode>[] = [
  {
    value: "aggregate",
    label: "Mean",
    hint: "The likeliest structure, with each object's weighted mean pose in its heaviest mode",
  },
  {
    value: "particles",
    label: "All particles",
    hint: "The mean over poses drawn from the filter's belief: from its hypotheses by weight, and each one's Gaussian",
  },
  { value: "particle", label: "One particle", hint: "A single hypothesis, chosen by its rank in weight" },
];

export const LAYERS: Choice<Layer>[] = [
  { value: "boxes", label: "Boxes", hint: "Solid: where the filter believes each object is" },
  { value: "contacts", label: "Contacts", hint: "A white square on the face that each object rests on" },
  {
    value: "detections",
    label: "Detections",
    hint: "Dashed: what the detector reported. Crossed out: taken for an outlier",
  },
  { value: "tentative", label: "Tentative", hint: "Dotted: tracks whose score is under 50%, so more likely not there" },
  { value: "truth", label: "Truth", hint: "White: the ground truth, which the filter never sees" },
  { value: "ellipsoids", label: "Uncertainty", hint: "An ellipsoid for the spread of each object's position" },
  { value: "trails", label: "Trails", hint: "The path of each object's mean position over the last frames" },
  { value: "meshes", label: "Meshes", hint: "The outline of each object's mesh at its believed pose" },
  { value: "rays", label: "Rays", hint: "From the camera to each detection; detectors err most along them" },
];
