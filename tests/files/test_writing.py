import pytest

from w2vbench.files.writing import atomic_write, slug


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "run.json"
    path.write_text("old")

    def interrupted_write():
        with atomic_write(path) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted_write()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("run.json", "old")]


@pytest.mark.parametrize(
    ("label", "expected"),
    [("aws c5.large", "aws_c5.large"), ("../../etc", "etc"), ("語", "unnamed"), ("x" * 300, "x" * 60)],
)
def test_labels_become_safe_names(label, expected):
    assert slug(label) == expected
