import pytest

from w2vbench.masking import MaskingWriter, masked_words, secrets_of


@pytest.mark.parametrize(
    ("words", "secret"),
    [
        (["--spark-conf=spark.ssl.keyPassword=***"], "two words"),
        (["--conf", "fs.azure.account.key.mine=***", "--size", "3"], "abc=="),
        (["train", "--password", "***", "--size", "3"], "-two words"),
        (["--conf", "spark.any=***", "--conf", "spark.ui.enabled=false", "--size", "a=b"], "123456"),
        (["--spark-conf", "spark.driver.memory=4g", "any=***"], "two words"),
        (["https://example.org/a?t=***#egg=gensim"], "abc"),
        (["--api-key=***"], "abc"),
        (["env", "HF_TOKEN=***", "train"], "abc"),
        (["sh", "-c", "train --token *** --size 3"], "abc"),
        (["spark.driver.extraJavaOptions=-Da=1 -Dssl.trustStorePassword=*** -Db=2"], "abc"),
        (["Authorization: Bearer ***"], "abc"),
        (["gensim@git+https://***@example.org/gensim.git@develop"], "me:p@ss"),
        (["https://***@example.org"], "abc"),
        (["s3a://***@bucket/tmp"], "ID:a/b+c"),
        (["https://example.org/a?sig=***&size=3"], "abc"),
    ],
)
def test_a_secret_is_masked_wherever_it_is_given(words, secret):
    given = [word.replace("***", secret) for word in words]
    assert masked_words(given) == masked_words(words) == words
    assert secret in secrets_of(given, {})


def test_other_words_are_left_alone():
    words = [
        *("--max-tokens", "9", "--tokenize", "", "--no-password", "--size=3", "spark.kryo.keep=1"),
        *("git+ssh://git@example.org/a", "git+https://example.org:8443/a.git@main"),
    ]
    assert masked_words(words) == words
    assert secrets_of(words, {"USE_AUTH": "1", "HOME": "/home/somebody"}) == set()


def test_a_log_is_masked_however_its_bytes_arrive():
    secrets = secrets_of(["--password", "x", "https://me:long-secret@host"], {"A_TOKEN": "inherited"})
    said = b"x exits\n\x1b[1mlong-secret\rinherited"
    for size in range(1, len(said)):
        written = bytearray()
        log = MaskingWriter(written.extend, secrets)
        for start in range(0, len(said), size):
            log.write(said[start : start + size])
        log.flush()
        assert written == b"*** exits\n\x1b[1m***\r***"
