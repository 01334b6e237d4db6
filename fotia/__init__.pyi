from .base.errors import FotiaError as FotiaError
from .datacube.cube import open_cube as open_cube
