version: 1
description: Two tins of one class trade places and a box falls, seen by a camera that does not know where it is.
units: cm
up: +z
camera:
  fx: 800
  fy: 800
  cx: 319.5
  cy: 239.5
  width: 640
  height: 480
  position: [20, -70, 44]
  look_at: [0, 2, 6]
  motion:
    - {time: 4, position: [-12, -72, 42], look_at: [0, 2, 6]}
objects:
  - {name: table, size: [150, 90, 4], position: [0, -4, -2], look: {pattern: plain, color: "#8d9aa3"}}
  - name: pasta
    size: [20, 12, 12]
    look: {color: "#2a8f94"}
    contact: {parent: table, x: -9, y: 24, angle_deg: 8}
  - name: salt
    size: [8, 6, 8]
    look: {color: "#7a4f9e"}
    contact: {parent: pasta, x: -2}
    motion:
      - {time: 1.6}
      - {time: 2.7, contact: {parent: pasta, x: 10.2, angle_deg: 4}}
      - {time: 2.82, position: [5.9, 26, 14.3], quat_wxyz: [0.919, -0.04, 0.381, 0.097], ease: fall}
      - {time: 2.95, contact: {parent: table, x: 9.5, y: 26.5, child_face: +x, angle_deg: 102}, ease: linear}
  - name: tin A
    <<: &tin
      class: beans
      size: [7.5, 7.5, 11]
      symmetry: {spin: z}
      look: {solid: cylinder, color: "#c8452f"}
    contact: {parent: table, x: -15, y: 0}
    motion:
      - {time: 0.5}
      - {time: 2.6, contact: {parent: table, x: 17, y: -8}}
  - name: tin B
    <<: *tin
    contact: {parent: table, x: 17, y: 9}
    motion:
      - {time: 0.7}
      - {time: 2.8, contact: {parent: table, x: -17, y: 4}}
simulation:
  seconds: 4
  extrinsics: false
  props:
    - {name: wall, size: [400, 2, 200], position: [0, 44, 20], look: {pattern: plain, color: "#f3eee4"}}
