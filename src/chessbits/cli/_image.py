"""Renders a matplotlib figure as an image file."""

import os
from collections.abc import Callable
from io import BytesIO

lazy from matplotlib.figure import Figure


def render_image(make_figure: Callable[[], Figure], path: str) -> bytes:
    """Return the result of `make_figure` in the format that the extension of `path` selects."""
    # Jupyter's subprocesses inherit a backend that matplotlib rejects on import if it is missing.
    backend_name = os.environ.pop("MPLBACKEND", None)
    try:
        figure = make_figure()
    finally:
        if backend_name is not None:
            os.environ["MPLBACKEND"] = backend_name
    file_extension = os.path.splitext(path)[1].removeprefix(".").lower() or "png"
    image_buffer = BytesIO()
    try:
        figure.savefig(image_buffer, format=file_extension)
    except RuntimeError as error:  # for example, the format requires LaTeX
        raise ValueError(f"cannot render a .{file_extension} file: {error}") from None
    return image_buffer.getvalue()
