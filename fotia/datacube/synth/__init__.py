"""A synthetic cube in FireCube's layout. Its land, weather and fires are invented."""

from fotia.datacube.synth.cube import synthesize

__all__ = ["synthesize"]
