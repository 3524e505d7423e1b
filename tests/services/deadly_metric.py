"""A metric plug-in that kills its process when every prediction is 666, as running out of memory would."""

import os
import signal

from scoring.metrics import Direction, Metric
from scoring.task import Kind, Needs


def _loss(sample):
    if (sample.p == 666).all():
        os.kill(os.getpid(), signal.SIGKILL)
    return (sample.p - sample.y) ** 2


DEADLY = Metric(
    name="deadly",
    title="Deadly",
    direction=Direction.LOWER,
    needs={Kind.REGRESSION: Needs.NUMBER},
    formula="",
    meaning="",
    row_loss=_loss,
)


def install(folder):
    """Make `folder` a place on the path from which this plug-in is found."""
    package = folder / "deadly-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: deadly\nVersion: 1\n")
    (package / "entry_points.txt").write_text(f"[podium.metrics]\ndeadly = {__name__}:DEADLY\n")
