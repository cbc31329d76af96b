version: 1
description: Two tins of one class trade places and a box falls, seen by a camera that does not know where it is.
images: rgb
camera: {fx: 800.0, fy: 800.0, cx: 319.5, cy: 239.5, width: 640, height: 480, poses: scene_camera.json}
frame_rate: 30
detections: {path: detections.csv, empty_frames: missed}
truth: {poses: scene_gt.json, supports: scene_support.json}
objects:
- name: pasta
  id: 1
  size: [0.2, 0.12, 0.12]
- name: salt
  id: 2
  size: [0.08, 0.06, 0.08]
- name: tin A
  class: beans
  id: 3
  size: [0.075, 0.075, 0.11]
  symmetry: {spin: +z}
- name: tin B
  class: beans
  id: 3
  size: [0.075, 0.075, 0.11]
  symmetry: {spin: +z}
