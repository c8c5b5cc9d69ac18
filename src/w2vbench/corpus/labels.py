"""Read the name that a log gives each of its items."""

from collections import Counter
from pathlib import Path

from w2vbench.corpus.reading import Reading
from w2vbench.messages import InputError, Progress
from w2vbench.prose import as_token
from w2vbench.tables.columns import Columns
from w2vbench.tables.database import open_database
from w2vbench.tables.formats import Wanted
from w2vbench.tables.reader import read_table

_COMMONEST_LABELS = """
    SELECT item, first(label ORDER BY times DESC, label)
    FROM (SELECT item, label, count(*) AS times FROM events GROUP BY ALL) GROUP BY item
"""


def read_labels(source: Path, reading: Reading, column: str, progress: Progress) -> dict[str, str]:
    """Return each token's commonest label."""
    if not reading.has_items or reading.separator:
        raise InputError(
            "--label-column needs a log with one item in each row; name its sessions with --group-by"
        )
    flag, path = reading.columns["item"]
    columns = Columns({"item": (), "label": ()}, [path, column])
    with open_database(progress) as database:
        if not (rows := read_table(database, source, Wanted(columns, reading.encoding), reading.query)):
            return {}
        rows.load(
            {"item": rows.id_fields(path, flag)[0], "label": rows.field(column, "--label-column")}, Counter()
        )
        database.first("CREATE VIEW events AS FROM picked WHERE item != '' AND label != ''")
        database.without_false_decimals("item")
        labelled = database.connection.execute(_COMMONEST_LABELS).fetchall()
    return {as_token(item.strip()): label for item, label in labelled}
