"""The threshold rules, one pixel at a time and with no thought for speed."""

import math
from itertools import product

import numpy as np


def ratio(numerator, denominator):
    return numerator / denominator if denominator else math.inf if numerator > 0 else -math.inf


def reference_masks(numbers, no_data, saturated, sun_elevation):
    """Sets of (row, column), by rule, for the digital numbers of bands 1 to 7."""
    pixels = list(product(*map(range, no_data.shape)))
    r = {pixel: [None] + [2e-5 * int(number) - 0.1 for number in numbers[:7, *pixel]] for pixel in pixels}
    sine = math.sin(math.radians(sun_elevation))
    p = {pixel: [None] + [value / sine for value in r[pixel][1:]] for pixel in pixels}
    seen = {pixel for pixel in pixels if not no_data[pixel]}
    return {"schroeder": schroeder(r, seen), "murphy": murphy(p, seen, saturated), "kumar-roy": kumar_roy(p, seen)}


def square(pixel, reach, image):
    offsets = range(-reach, reach + 1)
    return [near for near in product((pixel[0] + i for i in offsets), (pixel[1] + j for j in offsets)) if near in image]


def touches(pixel, others):
    return bool(square(pixel, 1, others))


def stands_out(pixel, window, background, b):
    around = [near for near in window if near in background and b[near][5] >= 1e-9]
    if not around:
        return False
    ratios, swir = np.array([b[near][7] / b[near][5] for near in around]), np.array([b[near][7] for near in around])
    by_ratio = ratio(b[pixel][7], b[pixel][5]) > ratios.mean() + max(3 * ratios.std(), 0.8)
    return by_ratio and b[pixel][7] > swir.mean() + max(3 * swir.std(), 0.08)


def schroeder(r, seen):
    sure, candidates, water = set(), set(), set()
    for pixel in seen:
        _, r1, r2, r3, r4, r5, r6, r7 = r[pixel]
        if ratio(r7, r5) > 2.5 and r7 - r5 > 0.3 and r7 > 0.5:
            sure.add(pixel)
        if r6 > 0.8 and r1 < 0.2 and (r5 > 0.4 or r7 < 0.1):
            sure.add(pixel)
        if ratio(r7, r5) > 1.8 and r7 - r5 > 0.17 and ratio(r7, r6) > 1.6:
            candidates.add(pixel)
        if r4 > r5 > r6 > r7 and r1 - r7 < 0.2 and (r3 > r2 or r1 > r2 > r3 > r4):
            water.add(pixel)
    background = {pixel for pixel in seen if r[pixel][7] > 0} - sure - water
    passed = {pixel for pixel in candidates - sure if stands_out(pixel, square(pixel, 30, r), background, r)}
    return (sure | passed) - water


def murphy(p, seen, saturated):
    sure, hot = set(), set()
    for pixel in seen:
        p5, p6, p7 = p[pixel][5:]
        if ratio(p7, p6) >= 1.4 and ratio(p7, p5) >= 1.4 and p7 >= 0.15:
            sure.add(pixel)
        if (ratio(p6, p5) >= 2 and p6 >= 0.5) or saturated[pixel]:
            hot.add(pixel)
    return sure | {pixel for pixel in hot if touches(pixel, sure)}


def kumar_roy(p, seen):
    usable = {pixel for pixel in seen if all(p[near][7] > 0 for near in square(pixel, 1, p))}
    core = {pixel for pixel in usable if p[pixel][4] <= 0.53 * p[pixel][7] - 0.214}
    sure = core | {pixel for pixel in usable if p[pixel][4] <= 0.35 * p[pixel][6] - 0.044 and touches(pixel, core)}
    candidates = {x for x in usable if p[x][4] <= 0.53 * p[x][7] - 0.125 or p[x][6] <= 1.08 * p[x][7] - 0.048}
    water = {pixel for pixel in p if p[pixel][2] > p[pixel][3] > p[pixel][4] > p[pixel][5]}
    background = {pixel for pixel in usable - sure - candidates - water if p[pixel][5] >= 1e-9}
    passed = set()
    for pixel in candidates - sure:
        for reach in range(2, 31):
            window = square(pixel, reach, p)
            if len(background.intersection(window)) >= 0.25 * len(window):
                if stands_out(pixel, window, background, p):
                    passed.add(pixel)
                break
    return (sure | passed) - water
