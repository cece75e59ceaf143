"""LaneCL, an OpenCL driver for the CPU. PyOpenCL finds it without this module being imported."""

import pyopencl as cl

__all__ = ["platform"]


def platform() -> cl.Platform:
    """LaneCL's platform, whichever other drivers are installed."""
    try:
        platforms = cl.get_platforms()
    except cl.LogicError:  # The loader found no driver at all.
        platforms = []
    for candidate in platforms:
        if candidate.name == "LaneCL":
            return candidate
    raise RuntimeError(
        "PyOpenCL's loader does not list LaneCL. Install PyOpenCL's wheel in the same environment "
        "as lanecl, or start Python with `lanecl run`."
    )
