"""Chromium and JupyterLab, neither of which may reach beyond this machine."""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import pytest

QUIET = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
]
LAB_FLAGS = [
    *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"),
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    "--ServerApp.terminals_enabled=False",
]
LAB_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
    "docmanager-extension/plugin": {"autosave": False},
}


@contextlib.contextmanager
def chromium():
    api = pytest.importorskip("playwright.sync_api")
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    program = next(found, None)
    if program is None:
        pytest.skip("Chromium is not on the PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser
        browser.close()


@contextlib.contextmanager
def jupyterlab(folder):
    """Serves an empty notebook from `folder`, with settings of its own; yields the address."""
    pytest.importorskip("jupyterlab"), pytest.importorskip("anywidget")
    nbformat = pytest.importorskip("nbformat")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(metadata=kernel), folder / "table.ipynb")
    for name, values in LAB_SETTINGS.items():
        path = folder / "lab/user-settings/@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(values))
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    token = secrets.token_hex(16)
    env = os.environ | dict.fromkeys(homes, str(folder)) | {"JUPYTER_TOKEN": token}
    with (folder / "server.log").open("w") as log:
        command = [sys.executable, "-m", "jupyterlab", *LAB_FLAGS]
        server = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
    try:
        yield f"{_address(server, folder)}lab/tree/table.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait(60)


def _address(server, folder):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError, ValueError):
            return json.loads((folder / f"jpserver-{server.pid}.json").read_text())["url"]
        time.sleep(0.1)
    raise RuntimeError((folder / "server.log").read_text())


class Notebook:
    """The open notebook. It keeps what the kernel sends, and what goes wrong on the page."""

    def __init__(self, browser, address):
        self.page = page = browser.new_page(viewport={"width": 1280, "height": 800})
        self.frames, self.trouble = [], []
        page.set_default_timeout(90_000)
        page.on("websocket", self._listen)
        page.on("pageerror", lambda error: self.trouble.append(error))
        own = address.partition("/lab/")[0]
        page.route(lambda url: not url.startswith(own), self._refuse)
        page.goto(address)
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )
        self.command("application:toggle-left-area")

    def _listen(self, socket):
        if "/api/kernels/" in socket.url:
            socket.on("framereceived", lambda frame: self.frames.append(frame))

    def _refuse(self, route):
        self.trouble.append(route.request.url)
        route.abort()

    def command(self, name, **args):
        run = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(run, [name, args])

    def run(self, code):
        """Run code in the notebook's one cell, and return the cell's output area."""
        self.page.evaluate(
            "x => jupyterapp.shell.currentWidget.content.activeCell.model.sharedModel.setSource(x)",
            code,
        )
        self.command("notebook:run-cell")
        return self.page.locator(".jp-OutputArea")
