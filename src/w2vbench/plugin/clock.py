from w2vbench.plugin.released import ChildClock as ChildClock
from w2vbench.plugin.released import child_clock as child_clock
