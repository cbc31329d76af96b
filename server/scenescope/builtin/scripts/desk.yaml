version: 1
description: A still scene with known poses. The plank bridges two boxes, so which one carries it is in doubt.
units: cm
up: +z
model: {preset: thesis, sigma_slack: 0.5, kappa_slack: 500, sigma_sliding_xy: 25}
camera: {fx: 1220, fy: 1220, cx: 479.5, cy: 359.5, width: 960, height: 720, position: [-14, -84, 46], look_at: [3, 0, 8]}
objects:
  - {name: table, size: [150, 90, 4], position: [0, 0, -2]}
  - {name: rice, size: [10, 9, 13], look: {color: "#2a8f94"}, contact: {parent: table, x: -22, y: 8, angle_deg: 6}}
  - {name: flour, size: [10, 9, 12.8], look: {color: "#c2567f"}, contact: {parent: table, x: 2, y: 10, angle_deg: -8}}
  - name: plank
    size: [38, 11, 2]
    look: {pattern: wood, color: "#9a6238"}
    contact: {parent: rice, x: 11, y: -0.3, angle_deg: -1}
  - {name: tea, size: [10, 7, 7.5], look: {color: "#35905a"}, contact: {parent: plank, x: -2, angle_deg: 14}}
  - {name: atlas, size: [23, 17, 3.5], look: {color: "#2d64a8"}, contact: {parent: table, x: 21, y: -9, angle_deg: -18}}
  - {name: diary, size: [17, 12, 2.5], look: {color: "#cf4a30"}, contact: {parent: atlas, x: 1, angle_deg: 22}}
hierarchy:
  - {name: shelf, members: [rice, flour, plank, tea]}
  - {name: books, members: [atlas, diary]}
simulation:
  seconds: 0
  props:
    - {name: wall, size: [400, 2, 200], position: [0, 47, 20], look: {pattern: plain, color: "#eceff1"}}
