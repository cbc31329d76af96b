version: 1
description: The tea is stacked on the book, the stack is carried onto the crate, and a parcel blocks the view.
up: +z
images: rgb
camera: {fx: 800.0, fy: 800.0, cx: 319.5, cy: 239.5, width: 640, height: 480, poses: scene_camera.json}
frame_rate: 30
detections: {path: detections.csv, empty_frames: missed}
truth: {poses: scene_gt.json, supports: scene_support.json}
objects:
- name: table
  id: 6
  size: [1.5, 0.9, 0.04]
  position: [0.0, -0.04, -0.02]
  quat_wxyz: [1.0, 0.0, 0.0, 0.0]
- name: cereal
  id: 1
  size: [0.17, 0.065, 0.24]
- name: crate
  id: 2
  size: [0.24, 0.18, 0.09]
- name: soup
  id: 3
  size: [0.075, 0.075, 0.11]
  symmetry: {spin: +z}
- name: book
  id: 4
  size: [0.21, 0.15, 0.04]
- name: tea
  id: 5
  size: [0.1, 0.07, 0.075]
