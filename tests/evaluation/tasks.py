"""Work for the batch runner's tests, in a module that its workers can import."""

import os
import time

import numpy as np

from scenescope.errors import UserError


def square(number):
    print("this must not reach the channel")
    return {"square": np.array([number**2], np.float32), 3: (None, np.inf)}


def refuse():
    raise UserError("scene.yaml, line 3: mend it.")


def linger(file):
    file.write_text(str(os.getpid()))
    time.sleep(60)
