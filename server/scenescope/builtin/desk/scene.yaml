version: 1
description: A still scene with known poses. The plank bridges two boxes, so which one carries it is in doubt.
up: +z
camera:
  fx: 1220.0
  fy: 1220.0
  cx: 479.5
  cy: 359.5
  width: 960
  height: 720
  position: [-0.14, -0.84, 0.46]
  quat_wxyz: [0.542566598488, -0.834078024997, 0.083553787951, -0.054351623182]
model: {preset: thesis, sigma_slack: 0.005, kappa_slack: 500.0, sigma_sliding_xy: 0.25}
images: rgb
objects:
- name: table
  size: [1.5, 0.9, 0.04]
  position: [0.0, 0.0, -0.02]
  quat_wxyz: [1.0, 0.0, 0.0, 0.0]
- name: rice
  size: [0.1, 0.09, 0.13]
  position: [-0.22, 0.08, 0.065]
  quat_wxyz: [-0.998629534755, 0.0, 0.0, -0.052335956243]
  supported_by: table
- name: flour
  size: [0.1, 0.09, 0.128]
  position: [0.02, 0.1, 0.064]
  quat_wxyz: [-0.99756405026, 0.0, 0.0, 0.069756473744]
  supported_by: table
- name: plank
  size: [0.38, 0.11, 0.02]
  position: [-0.11028900612, 0.088514565273, 0.14]
  quat_wxyz: [0.999048221582, 0.0, 0.0, 0.043619387365]
  supported_by: rice
- name: tea
  size: [0.1, 0.07, 0.075]
  position: [-0.130212900082, 0.086771450418, 0.1875]
  quat_wxyz: [-0.986285601537, 0.0, 0.0, -0.165047605861]
  supported_by: plank
- name: atlas
  size: [0.23, 0.17, 0.035]
  position: [0.21, -0.09, 0.0175]
  quat_wxyz: [-0.987688340595, 0.0, 0.0, 0.15643446504]
  supported_by: table
- name: diary
  size: [0.17, 0.12, 0.025]
  position: [0.219510565163, -0.093090169944, 0.0475]
  quat_wxyz: [0.999390827019, 0.0, 0.0, 0.034899496703]
  supported_by: atlas
hierarchy:
- name: shelf
  members: [rice, flour, plank, tea]
- name: books
  members: [atlas, diary]
