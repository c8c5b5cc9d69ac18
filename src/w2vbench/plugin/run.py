from w2vbench.plugin.released import Run as Run
