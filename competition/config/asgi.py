"""The application that `podium serve` runs in each web process."""

import gc
import os
import threading

import django
import pyarrow as pa

from competition.core.processes import end_with_parent

end_with_parent()
# Even at the settings' threshold, looking for garbage as the modules load takes an eighth of start-up.
gc.disable()
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "competition.config.settings")
django.setup(set_prefix=False)

from competition.config.gateway import Gateway  # noqa: E402

application = Gateway()
# pyarrow loads pandas when it first makes an array, which would add half a second to somebody's upload.
threading.Timer(0.2, pa.array, [[]]).start()
# Start-up's objects live for good, so no collection need walk them again.
gc.freeze()
gc.enable()
