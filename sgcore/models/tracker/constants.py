"""The numbers that are no settings: budgets of computation, and weak priors that the data soon outweigh.

They belong to the model's version, and every run records them. Changing one means raising VERSION.
"""

import numpy as np

VERSION = 3

# Budgets.
AGILITIES = 5  # rungs of the ladder: about a factor of 7 apart
MOST_TRACKS = 250  # tentative ones included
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
REACH = 4.0  # deviations, or correlation times: what lies beyond is neglected

# Detections are spread over half a steradian and a factor e in distance, and over all rotations.
POSITION_VOLUME = 0.5  # in distances cubed
ROTATION_VOLUME = 8 * np.pi**2

# Round probabilities, shared by the rules that have no data to set one of their own.
LIKELY_ENOUGH = 1 / 3  # to be acted on
SELDOM = 0.1
RARELY = 0.02
GATE_POWER = 4  # a soft threshold t lets through (x / t) to this power, so that half of t counts for 6%

# What a first guess is worth.
PRIOR_DETECTIONS = 5.0
PRIOR_SECONDS = 1.0
PRIOR_CLUTTER = 0.3  # false detections of a class, before any has been seen

# The detector's errors.
LEAST_NOISE = 0.002  # of its first guess: identical detections must leave a positive variance
NOISE_GROWTH = 0.15  # the spread of the prior above the first guess, where motion is the likelier cause
WANDER = 4.0  # a drift d adds this times d² to its own variance, as the viewpoint changes
BIAS_POWER = 0.9  # a detector with half the noise has 2^−0.9 of the sideways and rotational bias
BIAS_COUPLING = 0.6  # one with half the rotational bias expected has 2^−0.6 of the bias in depth
SIZE_JUDGED_NOISE = 0.003  # share of distance: depth noise from which depth is taken to be judged by apparent size
SIZE_JUDGED_RATIO = 3.0  # and the least variance of such a depth, as a multiple of the sideways one
SEEN_ERROR = 0.72  # at rest, the error of a detector that shows no drift or bias, against the error that is modelled
UNSEEN_ERROR = 1.8  # added to that ratio for a large drift, and again for a large bias: such errors hide others
DAMPING = 0.4  # the newest frame's weight in the running evidence of a track's drift and bias
MOST_SQUARE = 2.5  # of its variance, that one drift or bias counts for

# Its outliers and misses.
TURNED_OUTLIERS = 0.2  # the share of outliers that are wrong in rotation alone
PATIENCE = 3.0  # detections: a longer run is no longer taken for chance
RUN_SECONDS = 2.5  # how long a run of outliers or misses lasts, from one viewpoint
ERRATIC_ODDS = 100.0  # that an erratic detector has wandered off, against that a thing has begun to move
OUT_OF_VIEW = 0.05  # the chance of a detection beyond the field of view so far, against one within it

# Its scores.
SCORE_RESOLUTION = 1e-5  # scores that are closer than this to 1 are alike
USUAL_SCORE = 0.25  # the quantile of good detections' scores from which one counts in full
SCORE_PRIOR = 2.0  # detections of the rarer sort, good or bad, that the first guess of each score's odds is worth

# Further instances of a class.
INSTANCE_VOTE = 2.0  # log odds: what one detection says for one, or against it
MOST_INSTANCE_VOTES = 7.0  # log odds: the most that all can say

# Motion.
STILL_SCENE = 1e-3  # how often things start to move in a still scene, against a lively one
STEP_SECONDS = 0.1  # the time in which a mode gains its first speed, and the longest in which modes change unseen
WILD_STEP = 0.25  # diameters or radians: a mode that is less sure of its next pose is no better than a jump
EXIT_RATE = 5.0  # 1/s, at which an object that has moved out of view is gone

# The camera.
SEVERAL_DETECTIONS = 1.3  # good ones a frame, from which the camera's motion can be told from the objects'
SIMILAR_VIEW = 0.15  # radians, or shares of the distance: views this near are alike, and a longer step is a jump
MAP_SHARE = 0.25  # of a hypothesis's weight in the map, which comes from its past detections and not its present weight
FIX_WIDENING = 10.0  # the detections that found a camera again then update it, so its first fix must count for little
STRAY_VIEW = 0.5  # radians of travel over which extrinsics stray at one rate
STRAY_ACROSS = 0.5  # of how they stray along the optical axis, which images pin down least

# Contacts.
MOVING_CONTACT = 0.35  # of `p_contact`, for an object that moves
HEADROOM = 2.0  # diameters above the table within which an unsupported object may be
CONTACT_CAUTION = 50.0  # measurements of the noise, after which contacts correct a pose by half
TABLE_MEMORY = 4.0  # the factor by which a remembered table's variance is widened, since it was heard before
