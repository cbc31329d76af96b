version: 1
description: Boxes drawn from the prior, given that they stand on the table or on one another.
units: cm
up: +z
objects:
  - {name: table, size: [120, 90, 4], position: [0, 0, -2]}
  - {name: crate, size: [22, 16, 10], look: {pattern: wood}}
  - {name: cereal, size: [19, 7, 25]}
  - {name: book, size: [21, 15, 4]}
  - {name: pasta, size: [17, 6, 11]}
  - {name: tea, size: [11, 7, 7]}
