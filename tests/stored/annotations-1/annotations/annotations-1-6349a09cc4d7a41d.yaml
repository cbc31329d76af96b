# Scenescope's annotations of one scene's detections. The digits that end this file's name tie it to them.
# supports: what each object rests on.
# outliers: spans of frame ids, ends included, in which an object's detection is wrong.
# places:   roughly where each object is in the world, in metres; of several detections it takes the nearest.
version: 1
scene: annotations-1
supports: {box: table}
outliers:
  box:
  - [2, 2]
places:
  box: [0.0, 0.0, 0.8]
