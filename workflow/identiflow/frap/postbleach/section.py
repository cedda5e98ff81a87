"""The post-bleach profile that was fitted to an image (Fig. 1D of Ciocanel et al.)."""

import numpy as np

from identiflow.frap.postbleach.spot import PostbleachFit
from identiflow.report.blocks import Picture, Section, Table
from identiflow.report.figures import BLUE, INK, ORANGE, panels
from identiflow.report.wording import number


def image_section(fit: PostbleachFit) -> Section:
    figure, (picture, *transects) = panels(3, columns=3, height=3.1)
    darkest, brightest = np.nanpercentile(fit.image, [0.5, 99.5])
    picture.imshow(fit.image, "gray", extent=fit.extent, vmin=darkest, vmax=brightest)
    picture.axhline(0, color=ORANGE, linestyle="--", linewidth=0.8)
    picture.axvline(0, color=ORANGE, linestyle="--", linewidth=0.8)
    picture.set(xlabel="x (µm)", ylabel="y (µm)", title=f"frame {fit.frame}")
    for axes, name, transect in zip(transects, "xy", (fit.along_x, fit.along_y), strict=True):
        axes.plot(transect.distance, transect.measured, ".", color=BLUE)
        axes.plot(transect.distance, transect.fitted, color=INK)
        axes.set(
            xlabel=f"{name} (µm)", ylabel="intensity / unbleached level", title=f"along {name}"
        )
    caption = (
        "The bleached spot, and the intensity along the dashed lines through its centre. Points "
        f"are measured, and the curve is the fit to the whole spot (R² = {fit.r_squared:.2f})."
    )
    rows = [
        [name, number(value), number(error, 2)]
        for name, value, error in (
            ("alpha (bleach strength)", fit.alpha, fit.alpha_error),
            ("r_x (edge radius along x, µm)", fit.r_x, fit.r_x_error),
            ("r_y (edge radius along y, µm)", fit.r_y, fit.r_y_error),
        )
    ]
    note = "The model starts from this profile, and every interval takes it as exact."
    table = Table(["Quantity", "Estimate", "Standard error"], rows, note)
    return Section("Post-bleach image", [Picture("postbleach", figure, caption), table])
