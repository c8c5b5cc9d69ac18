"""Where a training spends its time: a profiler's samples, as functions with seconds."""
