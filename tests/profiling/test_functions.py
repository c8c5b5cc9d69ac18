import pytest

from w2vbench.profiling.functions import changes_between, functions_of
from w2vbench.profiling.samples import Frame, Sample

BUILT = "/env/gensim/word2vec_inner.cpython-311-x86_64-linux-gnu.so"


@pytest.mark.parametrize(
    ("symbol", "path", "name"),
    [
        ("word2vec_inner_bisect_left", "/env/gensim/word2vec_inner.pyx", "bisect_left"),
        ("__pyx_f_6gensim_6models_14word2vec_inner_bisect_left.constprop.0", BUILT, "bisect_left"),
        ("__pyx_pw_6gensim_6models_14word2vec_inner_5train_batch_sg", BUILT, "train_batch_sg"),
        ("__pyx_pf_6gensim_6models_14word2vec_inner_6Reader_2next_batch", BUILT, "Reader_next_batch"),
        ("train_epoch", "/work/train.py", "train_epoch"),
        ("Model.fit.<locals>.<genexpr>", "/work/train.py", "Model.fit"),
        ("Reader::Read[abi:cxx11]", "/work/reader.h", "Reader::Read"),
        ("a.Train$$Lambda$12.0x00007f3c.1867139015.run", "", "a.Train$$Lambda.run"),
        ("0x7fd2ed44524a", BUILT, "(no symbol)"),
    ],
)
def test_a_function_has_the_name_that_its_source_gives_it(symbol, path, name):
    assert Frame.readable(symbol, path).function == name


def test_a_standard_library_is_charged_to_its_caller_and_recursion_counts_once():
    main, fit = Frame("main", "/work/train.py"), Frame("fit", "/work/train.py")
    blas = [Frame("sdot_", "/env/scipy.libs/libscipy_openblas-6cdc.so"), Frame("memcpy", "/lib/libc.so.6")]

    found = functions_of([Sample([main, fit, fit, *blas], 3), Sample([main, fit], 1), Sample([main], 2)])

    assert [(one.function, one.own_s, one.total_s, one.mostly_in) for one in found] == [
        ("fit", 4, 4, "sdot_"),
        ("main", 2, 6, None),
    ]


def test_functions_are_matched_across_builds_but_namesakes_stay_apart():
    def functions(*rows):
        return functions_of([Sample([Frame(name, path)], seconds) for name, path, seconds in rows])

    base = functions(
        ("dot", BUILT, 5), ("read", "/a/text.py", 1), ("read", "/a/zip.py", 3), ("gone", "/a/x", 2)
    )
    head = functions(("dot", "/b/word2vec_inner.pyx", 6), ("read", "/b/text.py", 5), ("read", "/b/gz.py", 3))

    assert [(one.function, one.file, one.change_s) for one in changes_between(base, head)] == [
        ("read", "text.py", 4),
        ("gone", "x", -2),
        ("dot", "word2vec_inner.pyx", 1),
        ("read", "gz.py", 0),
    ]
