"""How the numbers of a list of areas or percentiles are written in results."""


def number_key(number: float) -> str:
    """How a percentile or an area is named in tables and in summary.json: `40`, `97.5`."""
    return f"{number:.10g}"
