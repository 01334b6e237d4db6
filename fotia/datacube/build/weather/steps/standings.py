"""Which files are forecasts, and so which of two wins, whatever their names and spans."""

from collections import defaultdict
from collections.abc import Mapping

from fotia.datacube.build.weather.settings import Weather, WeatherFiles
from fotia.datacube.build.weather.steps.pieces import Piece, Standing

# A time of saving that lies further back was set by a tool, and says nothing.
_LONGEST_LEAD_HOURS = 50 * 24


def settle(settings: Weather, pieces_by_rank: Mapping[int, list[Piece]]) -> set[int]:
    """Give each piece its standing. Returns the ranks of the sources that hold forecasts alone."""
    forecast_ranks: set[int] = set()
    for rank, pieces in pieces_by_rank.items():
        source = settings.sources[rank - 1]
        assert isinstance(source, WeatherFiles)
        shown = {piece for piece in pieces if _shows_forecast(piece)}
        # A forecast that was copied later no longer shows it. After the first source, its neighbours or place do.
        is_last = rank == len(settings.sources) and not forecast_ranks and all(map(_may_be_forecast, pieces))
        presumed = rank > 1 and (is_last or bool(shown))
        forecasts = {piece for piece in pieces if piece in shown or presumed and _may_be_forecast(piece)}
        if source.forecast is not None:
            forecasts = set(pieces) if source.forecast else set()
        if len(forecasts) == len(pieces) and (pieces or presumed or source.forecast):
            forecast_ranks.add(rank)
        runs = _runs(forecasts)
        for piece in pieces:
            run = runs.get(piece, 0)
            piece.standing = Standing(piece not in forecasts, not piece.preliminary, run // 24, -rank, run)
    return forecast_ranks


def _may_be_forecast(piece: Piece) -> bool:
    return not piece.reanalysis


def _shows_forecast(piece: Piece) -> bool:
    """It names its run, or was saved before its last hour."""
    saved_hour = piece.saved / 3600
    if piece.hours[0] - _LONGEST_LEAD_HOURS < saved_hour < piece.hours[-1]:
        return True
    return _may_be_forecast(piece) and piece.run is not None


def _runs(forecasts: set[Piece]) -> dict[Piece, int]:
    """A run that is not stated was made no later than its file's first hour, nor than that was saved."""
    files = defaultdict(list)
    for piece in forecasts:
        files[piece.path].append(piece)
    runs: dict[Piece, int] = {}
    for pieces in files.values():
        latest = min(int(pieces[0].saved // 3600), *(int(piece.hours[0]) for piece in pieces))
        runs |= {piece: latest if piece.run is None else piece.run for piece in pieces}
    return runs
