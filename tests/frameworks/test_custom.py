import json
from pathlib import Path
from unittest.mock import ANY

import pytest

from w2vbench.frameworks.contract import AdapterOptions, Command, Job
from w2vbench.frameworks.registry import choose_frameworks
from w2vbench.masking import MaskingWriter, secrets_of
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
    assert command.portable_argv == ["train", "x y", *rest[:-1], "***", ANY]


def command_of(add, *words):
    return add(json.dumps(words)).command(Job(SETTINGS, 7, Path(), "", distinct_words=2, vocabulary_size=2))


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        (["./train", "-p", "hunter2", "-size", "{size}"], "train -p *** -size 16"),
        (["./train", "-phunter2", "{corpus}", "hunter2{seed}"], "train -p*** corpus.txt ***7"),
        (["./train", "--db=me:hunter2@host", "hunter2==", "/hunter2"], "train --db=*** *** ***"),
        (["./train", "-m", "hunter2", "-p", "hunter2=1", "-c", "hunter2 x"], "train -m *** -p *** -c ***"),
        (["env", "A=hunter2", "python", "-m", "mine", "sg={sg}"], "env A=*** python -m mine sg=0"),
        (["sh", "-c", "echo 'a; hunter2' | ./a.py -o {output}"], "sh -c echo *** | a.py -o vectors.txt"),
    ],
)
def test_only_what_is_plainly_no_secret_is_shown_or_logged(add, words, shown):
    command = command_of(add, *words)
    *kept, rest = command.portable_argv
    assert " ".join(kept) == shown
    assert rest != command_of(add, *(word.replace("r2", "r3") for word in words)).portable_argv[-1]
    log = bytearray()
    MaskingWriter(log.extend, secrets_of(command.argv, {})).write(f"{command.argv}\n".encode())
    assert b"hunter" not in log


@pytest.mark.parametrize(
    "command", ['"./train -p hunter2"', '["./train", "hunter{"]', '["./train", "{hunter}"]']
)
def test_a_mistake_in_a_command_does_not_quote_it(add, command):
    with pytest.raises(InputError, match="command") as error:
        add(command)
    assert "hunter" not in str(error.value)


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
