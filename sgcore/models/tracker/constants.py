"""The numbers that are no settings: budgets of computation, and weak priors that the data soon outweigh.

They belong to the model's version, which every run records. Changing one means raising VERSION.
"""

import numpy as np

VERSION = 2

# Budgets.
AGILITIES = 5  # rungs of the ladder: about a factor of 7 apart
MOST_TRACKS = 250  # tentative ones included; further rows stay unassigned
NEAREST_DETECTIONS = 3  # that a hypothesis is compared with in full
SHARED_FACTORS = 16  # kept beyond the camera's own; as many again may pile up between compressions
RESCALE_BEYOND = 2.0  # a prior variance that has changed by a smaller factor can wait
LEAST_WEIGHT = 1e-4  # of a particle that is shown, and of a hypothesis that is kept when no longer reported
SPINS = 24  # cameras proposed about an axis of symmetry
MOST_PROPOSAL_PAIRS = 100_000  # cameras proposed, times pairs of a detection and a hypothesis
REFINED_CAMERAS = 8
NEWTON_STEPS = 4
UP_CANDIDATES = 32
HEIGHT_MAP_CELLS = 14  # along an object's diameter

# Detections are spread over half a steradian and a factor e in distance, and over all rotations.
POSITION_VOLUME = 0.5  # in distances cubed
ROTATION_VOLUME = 8 * np.pi**2

# What a first guess is worth.
PRIOR_DETECTIONS = 5.0
PRIOR_SECONDS = 1.0
PRIOR_CLUTTER = 0.3  # false detections of a class, before any has been seen
PRIOR_CUTS = 0.03  # frames that had nothing to do with the last, before any has been seen
RUN_SECONDS = 10.0  # how long a run of outliers or misses lasts, from one viewpoint

# The detector.
LEAST_NOISE = 0.002  # of its first guess: identical detections must leave a positive variance
NOISE_GROWTH = 0.15  # the spread of the prior above the first guess, where motion is the likelier cause
MOST_SQUARE = 2.5  # of its variance, that one drift or bias counts for
UNSEEN_ERROR = 1.7  # of a systematic detector, the error that no viewpoint shows, against the error that is modelled
BIAS_POWER = 0.6  # a detector with half the noise has 2^−0.6 of the sideways and rotational bias
SIZE_JUDGED_NOISE = 0.003  # depth noise from which depth is fully biased, since it was judged by apparent size
DEPTH_OUTLIERS = 0.02  # the share of outliers that are wrong in distance alone
MOST_DETECTED = 0.98  # of the frames: an object that has never been hidden may yet be
LEAST_SCORE = 0.05  # as a share of the best
OUT_OF_VIEW = 0.05  # the chance of a detection beyond the field of view so far, against one within it
ERRATIC_ODDS = 100.0  # that an erratic detector has wandered off, against that a thing has begun to move
FALSE_TRACK_LOG_ODDS = 7.0  # the most that scores can say for or against a further instance

# Motion.
TOGETHER = 0.9  # the probability that an object starts and stops shifting and turning at once
STILL_SCENE = 1e-3  # how often things start to move in a still scene, against a lively one
ONSET_SECONDS = 0.1  # a move begins with as much speed as its mode would gain in this time
EXIT_RATE = 5.0  # 1/s, at which an object that has moved out of view is gone
SEVERAL_DETECTIONS = 1.3  # good ones a frame, from which the camera's motion can be told from the objects'
STRAY_VIEW = 0.5  # radians of travel over which extrinsics stray at one rate
STRAY_ACROSS = 0.5  # of how they stray along the optical axis, which images pin down least

# Contacts.
MOVING_CONTACT = 0.35  # of `p_contact`, for an object that moves
HEADROOM = 2.0  # diameters above the table within which an unsupported object may be
P_BELOW = 0.02  # that an object is beneath the table, against above it
TABLE_MEMORY = 9.0  # the factor by which a remembered table's variance is widened, since it was heard before
