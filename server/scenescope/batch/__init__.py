"""Many independent tasks, on local processes or a Dask cluster. What is finished is kept, and a failure stays alone.

for outcome in run_batch((Task(name, partial(function, data)) for name, data in inputs), Batch(workers=4)):
    print(outcome.name, outcome.problem or outcome.value)
"""

from scenescope.batch.runner import Batch, Outcome, Task, run_batch

STORE = "finished"  # the folder of a workspace in which results are kept

__all__ = ["STORE", "Batch", "Outcome", "Task", "run_batch"]
