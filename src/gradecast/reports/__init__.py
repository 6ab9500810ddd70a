"""Results put into words, tables and charts, and written as HTML, XLSX, CSV or JSON."""
