"""An outline that the user gives: an ImageJ ROI, or an image that is not 0 inside the cell."""

import struct
import zipfile
from pathlib import Path

import imageio.v3
import numpy as np
import roifile
from skimage.measure import grid_points_in_poly

from identiflow.arrays import Mask
from identiflow.errors import InputError


def read_mask(path: Path, field: tuple[int, ...]) -> Mask:
    try:
        if path.suffix.lower() in (".roi", ".zip"):
            mask = _from_roi(path, field)
        else:
            size = imageio.v3.improps(path).shape
            if size[:2] != field or len(size) > 3:
                raise ValueError(f"its size is {size}, but the frames' is {field}")
            mask = np.atleast_3d(imageio.v3.imread(path))[..., :3].max(axis=-1) != 0
    except (OSError, ValueError, struct.error, zipfile.BadZipFile) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"the outline {path} cannot be used as an ROI or a mask: {cause}"
        ) from None
    if not mask.any():
        raise InputError(f"the outline {path} encloses none of the frames' pixels")
    return mask


def _from_roi(path: Path, field: tuple[int, ...]) -> Mask:
    read = roifile.roiread(path)
    rois = read if isinstance(read, list) else [read]
    if len(rois) != 1:
        raise ValueError(f"it holds {len(rois)} regions; save that of the bleached cell alone")
    mask = np.zeros(field, bool)
    # A composite region's inner loops are holes. ImageJ counts from the pixels' corners.
    for loop in rois[0].coordinates(multi=True):
        if len(loop) > 2:
            mask ^= grid_points_in_poly(field, np.asarray(loop)[:, ::-1] - 0.5)
    return mask
