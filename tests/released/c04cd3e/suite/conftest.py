pytest_plugins = ["w2vbench.plugin.hooks", "fixtures.corpora", "fixtures.evaluation", "fixtures.training"]
