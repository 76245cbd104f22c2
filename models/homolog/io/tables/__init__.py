"""Tables as people save them: any separator, decimal commas, and titles, comments or a header above the rows."""

from homolog.io.tables.reading import read_table, read_text_table
from homolog.io.tables.table import Table
from homolog.io.tables.writing import format_rows, write_csv

__all__ = ["Table", "format_rows", "read_table", "read_text_table", "write_csv"]
