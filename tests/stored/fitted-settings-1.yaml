# Fitted by Scenescope. Give this file to --settings, or load it in the page's Settings.
#
# known_toy-test.csv, by the ground truth of 000001, 000002.
# 648 detections in 2 scenes, 4.6% misplaced and 9.1% turned; missed in 10.0% of frames.

version: 1
preset: default

sigma_common_bias: 0.0137    # Deviation of the share by which all objects are too far. Unfitted: 0.013.
noise_sideways: 0.000935     # First guess of a detection's noise across the ray, per metre of distance. Unfitted: 0.003.
noise_depth: 0.00676         # First guess of a detection's noise along the ray, per metre of distance. Unfitted: 0.015.
noise_rotation: 0.0105       # First guess of its noise about each axis, in rad. Unfitted: 0.04.
p_outlier: 0.0485            # Probability that a good detection is followed by a bad one. Unfitted: 0.04.
p_wide: 0.173                # Probability that the noise is 2.5 times as large. Unfitted: 0.12.
p_wild: 0.0347               # Probability that the noise is 7 times as large. Unfitted: 0.03.
p_turned: 0.0921             # Probability of the right place but any rotation. Unfitted: 0.05.
drift_sideways: 0.00199      # Slow error across the ray, per metre of distance.
drift_depth: 0.00526         # Slow error along the ray, per metre of distance.
drift_rotation: 0.0211       # Slow error about each axis, in rad.
bias_right: 0.00298          # Known error to the right, per metre of distance. Unfitted: 0.
bias_down: 0.000016          # Known error downwards, per metre of distance. Unfitted: 0.
bias_depth: 0.0113           # The share by which objects are known to be too far. Unfitted: 0.
sigma_bias: 0.0342           # Deviation of one object's share from that.
camera_drift: 0.00577        # How far given extrinsics stray over one metre of the camera's travel, in m. Unfitted: 0.01.

# Each class's own, drawn towards the values above as far as its data are few. Other classes have those.
#   bias_depth  The share by which it is reported too far.
#   sigma_bias  Deviation of one object from that.
#   turn_x      Its usual error about the object's own x axis, in rad.
#   turn_y      Its usual error about the object's own y axis, in rad.
#   turn_z      Its usual error about the object's own z axis, in rad.
classes:
  # 164 detections in 2 scenes, 4.3% misplaced and 7.9% turned; missed in 8.9% of frames
  obj_000001: {bias_depth: 0.0569, sigma_bias: 0.0138, turn_x: -0.00224, turn_y: -0.0158, turn_z: 0.00612}
  # 163 detections in 2 scenes, 3.7% misplaced and 5.5% turned; missed in 9.4% of frames
  obj_000002: {bias_depth: 0.0251, sigma_bias: 0.0137, turn_x: -0.000866, turn_y: 0.00251, turn_z: 0.0934}
  # 165 detections in 2 scenes, 4.8% misplaced and 9.1% turned; missed in 8.3% of frames
  obj_000003: {bias_depth: -0.0212, sigma_bias: 0.0136, turn_x: -0.00555, turn_y: 0.00637, turn_z: -0.00345}
  # 156 detections in 2 scenes, 5.8% misplaced and 14.1% turned; missed in 13.3% of frames
  obj_000004: {bias_depth: 0.0113, sigma_bias: 0.0136, turn_x: 0.00246, turn_y: 0.00541, turn_z: -0.0171}
