version: 1
description: The tea is stacked on the book, the stack is carried onto the crate, and a parcel blocks the view.
units: cm
up: +z
camera:
  fx: 800
  fy: 800
  cx: 319.5
  cy: 239.5
  width: 640
  height: 480
  position: [-16, -86, 50]
  look_at: [-1, 0, 10]
  motion:
    - {time: 10, position: [14, -86, 47], look_at: [1, 0, 10]}
objects:
  - {name: table, size: [150, 90, 4], position: [0, -4, -2]}
  - name: cereal
    size: [17, 6.5, 24]
    look: {color: "#cf4a30"}
    contact: {parent: table, x: -21, y: 22, angle_deg: 18}
  - name: crate
    size: [24, 18, 9]
    look: {pattern: wood, color: "#a8693a"}
    contact: {parent: table, x: 20, y: 16, angle_deg: -16}
  - name: soup
    size: [7.5, 7.5, 11]
    symmetry: {spin: z}
    look: {solid: cylinder, color: "#d99a22"}
    contact: {parent: table, x: 19, y: -9}
  - name: book
    size: [21, 15, 4]
    look: {color: "#2d64a8"}
    contact: {parent: table, x: -3, y: -2, angle_deg: 14}
    motion:
      - {time: 3.3}
      - {time: 5.8, contact: {parent: crate, x: -0.5, angle_deg: 8}, lift: 11}
  - name: tea
    size: [10, 7, 7.5]
    look: {color: "#35905a"}
    contact: {parent: table, x: -24, y: -5, angle_deg: -24}
    motion:
      - {time: 0.8}
      - {time: 2.7, contact: {parent: book, x: -1, y: 0.5, angle_deg: 10}, lift: 9}
simulation:
  seconds: 10
  props:
    - {name: wall, size: [400, 2, 200], position: [0, 44, 20], look: {pattern: plain, color: "#eceff1"}}
    - name: parcel
      size: [17, 8, 33]
      look: {pattern: cardboard}
      contact: {parent: table, x: -65, y: -24, angle_deg: 6}
      motion:
        - {time: 5.9}
        - {time: 9.7, contact: {parent: table, x: 58, y: -24, angle_deg: -8}, ease: linear}
