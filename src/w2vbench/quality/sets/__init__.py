"""The files of word pairs and analogies, as people save and publish them."""
