"""Chapter 7, on how often each method names the kernel that made the mocks."""

import numpy as np
import pandas as pd

from analysis.plotting import style
from analysis.reporting.items import Plot


def confidence(frame: pd.DataFrame) -> Plot:
    """How sure each method claims to be on the mocks, and how often it is right."""
    figure, panels = style.panels(1.6, 1.6)
    for axes, (method, own) in zip(panels, frame.groupby("method", sort=False), strict=True):
        right, claimed = own["picked"] == own["truth"], own["claimed"].clip(upper=1)
        groups, colours = [claimed[right], claimed[~right]], ["#332288", "#DDCC77"]
        axes.hist(
            groups,
            np.linspace(0, 1, 21).tolist(),
            stacked=True,
            color=colours,
            label=["right", "wrong"],
        )
        axes.set(
            title={"evidence": "The evidence", "ABC": "ABC, in its exact limit"}[method],
            ylabel="mocks",
        )
    panels[-1].set_xlabel("probability claimed for the kernel picked")
    panels[-1].legend(loc="upper left")
    caption = "Each mock counts once in each panel. A method is honest if, of its claims near p, "
    caption += "a share p is right."
    alt = "Histograms of the probability that each method claims, split into right and wrong picks."
    return Plot("recovery", "Picking a known kernel", caption, frame, [], figure, alt)
