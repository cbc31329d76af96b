version: 1
description: One second, filmed at 120 frames a second. The tea is thrown onto the crate while the soap spins to a stop.
units: cm
up: +z
frame_rate: 120
camera: {fx: 800, fy: 800, cx: 319.5, cy: 239.5, width: 640, height: 480, position: [0, -92, 44], look_at: [0, 0, 16]}
objects:
  - {name: table, size: [170, 90, 4], position: [0, -4, -2], look: {pattern: plain, color: "#b9a68c"}}
  - name: crate
    size: [22, 17, 9]
    look: {pattern: wood, color: "#a8693a"}
    contact: {parent: table, x: 23, y: 8, angle_deg: -14}
  - name: cereal
    size: [15, 6, 21]
    look: {color: "#cf4a30"}
    contact: {parent: table, x: -6, y: 26, angle_deg: 12}
  - name: tea
    size: [10, 7, 7.5]
    look: {color: "#35905a"}
    contact: {parent: table, x: -27, y: 0, angle_deg: 12}
    motion:
      - {time: 0.2}
      - {time: 0.66, contact: {parent: crate, x: -4, angle_deg: 20}, ease: throw, spin: {axis: y, turns: 1}}
      - {time: 0.8, contact: {parent: crate, x: 3, y: 1, angle_deg: 8}, ease: brake}
  - name: soap
    size: [11, 7, 4]
    look: {color: "#7a4f9e"}
    contact: {parent: table, x: -4, y: -6}
    motion:
      - {time: 0.9, contact: {parent: table, x: 1, y: -8, angle_deg: -15}, ease: brake, spin: {axis: z, turns: 3}}
simulation:
  seconds: 1
  detector: {sideways: 0.0004, depth: 0.0015, depth_bias: 0.0005, rotation_deg: 0.5, misses: 0, outliers: 0, flips: 0}
  props:
    - {name: wall, size: [400, 2, 200], position: [0, 42, 20], look: {pattern: plain, color: "#e3ebf0"}}
