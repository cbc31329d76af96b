version: 1
description: Photos from all around a still scene of like parts. Nobody says where the camera stood, and some detections are
  false.
images: rgb
camera: {fx: 900.0, fy: 900.0, cx: 319.5, cy: 239.5, width: 640, height: 480, poses: scene_camera.json}
frame_rate: 0.5
detections: {path: detections.csv, empty_frames: missed}
truth: {poses: scene_gt.json, supports: scene_support.json}
objects:
- name: kit
  id: 1
  size: [0.17, 0.12, 0.04]
- name: relay A
  class: relay
  id: 2
  size: [0.07, 0.045, 0.04]
  symmetry:
    rotations_wxyz:
    - [0.0, 0.0, 0.0, 1.0]
- name: relay B
  class: relay
  id: 2
  size: [0.07, 0.045, 0.04]
  symmetry:
    rotations_wxyz:
    - [0.0, 0.0, 0.0, 1.0]
- name: relay C
  class: relay
  id: 2
  size: [0.07, 0.045, 0.04]
  symmetry:
    rotations_wxyz:
    - [0.0, 0.0, 0.0, 1.0]
- name: fuse A
  class: fuse
  id: 3
  size: [0.045, 0.045, 0.07]
  symmetry: {spin: +z}
- name: fuse B
  class: fuse
  id: 3
  size: [0.045, 0.045, 0.07]
  symmetry: {spin: +z}
- name: switch
  id: 4
  size: [0.07, 0.05, 0.06]
