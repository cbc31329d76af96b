version: 2
preset: default
particles: 13
sweeps: 2
noise_sideways: 0.002
noise_depth: 0.01
noise_rotation: 0.03
tail: 4
drift_ratio: 0.5
depth_bias: false
sigma_bias: 0.02
common_ratio: 1.5
bias_right: 0.003
bias_down: -0.001
bias_depth: 0.01
p_outlier: 0.04
p_moving: 0.1
leave_rate: 0.05
camera_drift: 0.02
p_contact: 0.9
classes:
  obj_000001: {bias_depth: 0.05, turn_x: -0.002, turn_y: -0.016, turn_z: 0.006}
