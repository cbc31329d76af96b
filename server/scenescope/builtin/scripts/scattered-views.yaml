version: 1
description: Photos from all around a still scene of like parts. Nobody says where the camera stood, and some detections are false.
units: cm
up: +z
frame_rate: 0.5
camera: {fx: 900, fy: 900, cx: 319.5, cy: 239.5, width: 640, height: 480}
objects:
  - {name: table, size: [300, 300, 4], position: [0, 0, -2], look: {pattern: plain, color: "#77838c"}}
  - name: kit
    size: [17, 12, 4]
    look: {color: "#2d64a8"}
    contact: {parent: table, x: -5, y: 6, angle_deg: 12}
  - name: relay A
    <<: &relay
      class: relay
      size: [7, 4.5, 4]
      symmetry: {turns: [{axis: z}]}
      look: {color: "#d99a22"}
    contact: {parent: kit, x: -3, y: 1, angle_deg: 25}
  - name: relay B
    <<: *relay
    contact: {parent: table, x: 2, y: -9, angle_deg: -8}
  - name: relay C
    <<: *relay
    contact: {parent: table, x: 10, y: -10, angle_deg: -14}
  - name: fuse A
    <<: &fuse
      class: fuse
      size: [4.5, 4.5, 7]
      symmetry: {spin: z}
      look: {solid: cylinder, color: "#c8452f"}
    contact: {parent: table, x: 10, y: 8}
  - name: fuse B
    <<: *fuse
    contact: {parent: table, x: 13, y: 2}
  - name: switch
    size: [7, 5, 6]
    look: {color: "#35905a"}
    contact: {parent: table, x: -10, y: -8, angle_deg: -30}
simulation:
  seconds: 70
  scattered_views: true
  extrinsics: false
  detector: {depth: 0.015, depth_bias: 0.005, rotation_deg: 3, misses: 0.05, outliers: 0.1, false_rows: 0.1}
