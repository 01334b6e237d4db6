"""The page for duty officers: `index.html`, and the folders `page` and `downloads` beside it.

It is derived from the archive, so the same archive gives the same bytes. Its data lie in scripts, because a page that
is opened from a file may load a script but may not fetch anything.
"""
