pytest_plugins = ["w2vbench.plugin.suite", "fixtures.corpora", "fixtures.evaluation", "fixtures.training"]
