version: 1
objects: [{name: box, size: [0.1, 0.1, 0.1]}]
detections: rows.csv
