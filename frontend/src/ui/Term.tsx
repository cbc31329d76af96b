/** The terms of art, each explained once. */
export const GLOSSARY = {
  Structures:
    "A structure is a tree that says what rests on what. These are the likeliest under the particles' weights.",
  "Who rests on whom":
    "The probability that each row's object rests directly on each column's, summed over all structures.",
  "Where it differs": "Only the objects that rest elsewhere than in the likeliest structure, and what is under them.",
  "Other structures": "The probability left over for all the structures that are not shown.",
  "Median distance": "From the camera to the detections. If it is far from what you expect, a unit is wrong.",
  Detector: "The results file whose poses the filter is given.",
  "Data set": "The scenes that share a folder. To offer others, start the server with their path.",
  Preset: "The model whose settings are fitted.",
  "Measured against":
    "What stands for the true poses. The best available is ground truth, then annotations, then the detections alone.",
  "Settings to compare": "Each is scored beside the raw detector: the presets, and the settings that Fit has kept.",
  Seeds: "How many times to run each scene, each with other random numbers.",
  Seed: "Fixes the random numbers: the same seed and settings give the same run.",
  Score:
    "The probability that the object is really there. Under 50% it is tentative, and left out of the other panels.",
  "90% bound": "error_90: with probability 0.9, no corner of the box is further than this from its true place.",
  sampled: "The share of the particles' weight that has the edge.",
  exact:
    "The edge's probability given the particles' poses, summed over every tree. A gap between the two is the sampler's error.",
  "Sample size": "The effective sample size: how many equal particles the weighted ones are worth.",
  Ancestry: "The particle that this one came from, stage by stage, back through ten frames.",
  "Log weight": "The logarithm of the particle's weight. Only its difference from other particles' matters.",
  "Log odds": "The logarithm of how many times likelier the first is than the second.",
  nats: "Natural logarithms of a probability ratio: 1 nat is 2.7 times as likely, and 7 nats a thousand times.",
  world: "Rests on nothing: the object floats, is held, or stands on something that is not tracked.",
  Grammar: "What rooms, groups and objects are made of, and how large and where each member usually is.",
  confidence: "The parser's probability for this label, among those that the grammar knows.",
  Energy:
    "Minus the log probability, against chance. A parse has the least total, so negative terms speak for a label.",
  derivation: "How often the grammar has seen this label formed in this way.",
  cardinality: "How usual the numbers of its members are.",
  geometry: "How well its size and height fit the label.",
  spatial: "How usual its members' places are, beside one another.",
};

export function Term({ name }: { name: keyof typeof GLOSSARY }) {
  return (
    <span class="term" title={GLOSSARY[name]}>
      {name}
    </span>
  );
}
