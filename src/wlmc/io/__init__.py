"""Users' tables: read in batches, interpreted a column at a time, and copied with new columns.

A format (`formats`) gives batches of cells as they are stored (`table`), through `reading`.
`columns` decides what a column holds, `values` and `scores` read it so, and `writing` makes a copy.
`sources` serves the audit of a file, and `predicting` and `engines` apply a corrector to a table.
"""
