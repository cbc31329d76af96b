version: 1
description: Every key of a still scene.
units: cm
up: +z
bounds: [[-150, -150, -150], [150, 150, 150]]
model: {preset: thesis, sigma_slack: 1, kappa_slack: 500, sigma_sliding_xy: 25}
camera: {fx: 600, fy: 600, cx: 319.5, cy: 239.5, width: 640, height: 480, position: [0, -200, 150], look_at: [0, 0, 70]}
objects:
  - {name: desk, label: Desk, size: [120, 60, 70], position: [0, 0, 35], quat_wxyz: [1, 0, 0, 0]}
  - {name: lamp, size: [20, 20, 40], position: [40, 0, 90], quat_xyzw: [0, 0, 0.6, 0.8], supported_by: desk}
  - name: book
    size: [24, 17, 3]
    contact: {parent: desk, parent_face: +z, child_face: -z, x: -20, y: 10, gap: 0.1, angle_deg: 30}
  - {name: wedge, mesh: {path: wedge.obj, units: mm}, contact: {parent: book}}
hierarchy:
  - {name: study, label: Study area, members: [desk, {name: clutter, members: [lamp, book, wedge]}]}
