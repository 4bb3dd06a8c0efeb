"""Run the notebooks at full size and store their outputs: `make notebooks [ARGS="3 5"]`."""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import nbclient
import nbformat
from jupyter_client import KernelManager

from rummy_env._util.files import write_atomic

FOLDER = Path(__file__).parents[2] / "notebooks"
WIDGET = "application/vnd.jupyter.widget-view+json"


@contextmanager
def new_kernel(scratch):
    """A kernel that runs away from the checkout, with its files under `scratch`."""
    environment = {key: value for key, value in os.environ.items() if key != "MPLBACKEND"}
    kernel = KernelManager(client_class="jupyter_client.AsyncKernelClient")
    kernel.start_kernel(cwd=str(scratch), env=environment | {"TMPDIR": str(scratch)})
    try:
        yield kernel
    finally:
        kernel.shutdown_kernel(now=True)


def execute(notebook, kernel):
    options = {"record_timing": False, "coalesce_streams": True, "store_widget_state": False}
    client = nbclient.NotebookClient(notebook, kernel, timeout=900, **options)
    try:
        client.execute()
    finally:
        if client.kc:
            client.kc.stop_channels()


def refresh(path):
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as scratch, new_kernel(scratch) as kernel:
        execute(notebook, kernel)
    # Without its kernel a widget shows an error, so keep only its text.
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET, None)
    notebook.metadata.language_info = {"name": "python"}
    write_atomic(path, nbformat.writes(notebook) + "\n")


if __name__ == "__main__":
    for start in sys.argv[1:] or [""]:
        paths = sorted(FOLDER.glob(f"{start}*.ipynb"))
        if not paths:
            sys.exit(f"no notebook's name starts with {start!r}")
        for path in paths:
            print(path.name, flush=True)
            refresh(path)
