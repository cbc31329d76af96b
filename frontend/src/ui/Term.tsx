/** The terms of art, each explained once. */
export const GLOSSARY = {
  Structures:
    "A structure is a tree that says what rests on what. These are the likeliest under the particles' weights.",
  "Who rests on whom":
    "The probability that each row's object rests directly on each column's, summed over all structures.",
  "Other structures": "The probability left over for all the structures that are not shown.",
  "Median distance": "From the camera to the detections. If it is far from what you expect, a unit is wrong.",
  Detector: "The results file whose poses the filter is given.",
  Seed: "Fixes the random numbers: the same seed and settings give the same run.",
  world: "Rests on nothing: the object floats, is held, or stands on something that is not tracked.",
};

export function Term({ name }: { name: keyof typeof GLOSSARY }) {
  return (
    <span class="term" title={GLOSSARY[name]}>
      {name}
    </span>
  );
}
