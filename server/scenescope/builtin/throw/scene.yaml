version: 1
description: One second, filmed at 120 frames a second. The tea is thrown onto the crate while the soap spins to a stop.
up: +z
images: rgb
camera: {fx: 800.0, fy: 800.0, cx: 319.5, cy: 239.5, width: 640, height: 480, poses: scene_camera.json}
frame_rate: 120.0
detections: {path: detections.csv, empty_frames: missed}
truth: {poses: scene_gt.json, supports: scene_support.json}
objects:
- name: table
  id: 5
  size: [1.7, 0.9, 0.04]
  position: [0.0, -0.04, -0.02]
  quat_wxyz: [1.0, 0.0, 0.0, 0.0]
- name: crate
  id: 1
  size: [0.22, 0.17, 0.09]
- name: cereal
  id: 2
  size: [0.15, 0.06, 0.21]
- name: tea
  id: 3
  size: [0.1, 0.07, 0.075]
- name: soap
  id: 4
  size: [0.11, 0.07, 0.04]
