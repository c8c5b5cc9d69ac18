"""The articles of a MediaWiki dump, without their markup."""

import re
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import ParseError

from w2vbench.files.prose import words_of_prose
from w2vbench.files.reading import Line
from w2vbench.files.unpacking import Unpacked
from w2vbench.messages import InputError

MARK = rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<mediawiki[\s>]"


def articles(dump: Unpacked, changes: Counter[str]) -> Iterator[Line]:
    """English is read as gensim's WikiCorpus reads it, but without its pool, which could outlive a killed run."""
    from gensim.corpora import wikicorpus

    language = re.search(rb'xml:lang="([\w-]+)"', dump.stream.peek(1024))
    # gensim's tokenizer cuts words at combining marks, and drops those of one letter or over fifteen.
    tokenize = wikicorpus.tokenize if not language or language[1] == b"en" else words_of_prose
    try:
        pages = wikicorpus.extract_pages(dump.stream, filter_namespaces=("0",))
        for number, (_title, markup, _id) in enumerate(pages, 1):
            words = tokenize(wikicorpus.filter_wiki(markup))
            if len(words) >= wikicorpus.ARTICLE_MIN_WORDS:
                changes["articles stripped of markup and lower-cased"] += 1
                yield number, " ".join(words)
            else:
                changes["short pages and other pages left out"] += 1
    except (ParseError, ValueError, AttributeError) as error:
        raise InputError(f"{dump.name} is not a whole MediaWiki dump ({error}); fetch it again") from error
