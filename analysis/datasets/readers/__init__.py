"""From files to numbers: split a table into cells, choose its columns, read its matrix."""
