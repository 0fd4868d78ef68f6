"""A check's results for the terminal, as HTML, as JSON and as JUnit XML; and citations."""
