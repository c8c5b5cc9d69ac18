import pytest

from w2vbench.frameworks.contract import AdapterOptions, Command, Job
from w2vbench.frameworks.registry import choose_frameworks
from w2vbench.messages import InputError
from w2vbench.settings import Settings

SETTINGS = Settings(epochs=2, size=16, window=5, min_count=3, negative=0, sample=1e-4, sg=0, alpha=0.05)


@pytest.fixture
def add(tmp_path):
    (tmp_path / "train").touch(mode=0o755)

    def from_text(command='["./train"]', name="mine", objectives='["sg-ns"]', more=""):
        path = tmp_path / "mine.toml"
        text = f'name = "{name}"\ncommand = {command}\nobjectives = {objectives}\n{more}'
        path.write_text(text, "utf-8-sig", newline="\r\n")
        return choose_frameworks([], [path], AdapterOptions())[-1]

    return from_text


def test_placeholders_braces_and_relative_words(add, tmp_path):
    mine = add(
        '["./train", "../x y", "{corpus}", "--to={output}", "{{{size}}}", "{hs}{cbow}{seed}", "$HOME;"]'
    )
    command = mine.command(Job(SETTINGS, 7, tmp_path / "text", "", distinct_words=2, vocabulary_size=2))
    rest = ["corpus.txt", "--to=vectors.txt", "{16}", "117", "$HOME;"]
    assert command.argv == [f"{tmp_path}/train", f"{tmp_path}/../x y", *rest]
    assert command.portable_argv == ["train", "x y", *rest]


def test_a_file_can_name_its_own_folder(add, tmp_path):
    mine = add('["{folder}/train", "--code={folder}/src"]')
    command = mine.command(Job(SETTINGS, 7, tmp_path / "text", "", distinct_words=2, vocabulary_size=2))
    assert command.argv == [f"{tmp_path}/train", f"--code={tmp_path}/src"]


@pytest.mark.parametrize(
    ("word", "portable"),
    [
        ("--model=/home/me/my files/m.bin", "--model=m.bin"),
        ("/opt/a.jar:/opt/lib/b.jar", "a.jar:b.jar"),
        ("-I/home/me/include", "-Iinclude"),
        ("cd /home/me/code && ./train", "cd code && ./train"),
        ("/home/me/a && /home/me/b", "a && b"),
        ("file:///home/me/corpus", "file:corpus"),
        ("spark://127.0.0.1:7077", "spark://127.0.0.1:7077"),
        ("lib/*", "lib/*"),
        ("spark.hadoop.fs.s3a.secret.key=hunter2", "spark.hadoop.fs.s3a.secret.key=***"),
    ],
)
def test_recorded_commands_hold_no_absolute_path_or_password(word, portable):
    assert Command([word]).portable_argv == [portable]


def test_settings_without_a_placeholder_are_ignored(add):
    mine = add('["./train", "{size}", "{min_count}"]')
    assert mine.ignored(SETTINGS) == ["epochs", "window", "negative", "sample", "alpha", "workers", "seed"]
    assert "batch_size" in mine.ignored(SETTINGS.model_copy(update={"batch_size": 8}))
    assert "sg" in add(objectives='["sg-ns", "cbow-ns"]').ignored(SETTINGS)
    assert "sg" not in add('["./train", "{cbow}"]', objectives='["sg-ns", "cbow-ns"]').ignored(SETTINGS)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"command": '["./train", "{dim}"]'}, "unknown placeholder; use {corpus}"),
        ({"command": '["./train", "{size.real}"]'}, "unknown placeholder"),
        ({"command": '["./train", "{"]'}, "lone brace"),
        ({"command": '"./train {corpus}"'}, "command should be a valid list"),
        ({"command": '["./absent"]'}, "./absent is not an executable program"),
        ({"command": "["}, "not valid TOML"),
        ({"name": "gensim"}, "already is a framework named gensim"),
        ({"name": "../up"}, "name: use up to 60 ASCII letters"),
        ({"name": "skip"}, "pytest gives that name a meaning"),
        ({"objectives": '["glove"]'}, "should be 'sg-ns'"),
        ({"more": "comand = 1"}, "comand is not a known key"),
    ],
)
def test_mistakes_are_explained(add, fields, message):
    with pytest.raises(InputError) as error:
        add(**fields)
    assert message in str(error.value)
