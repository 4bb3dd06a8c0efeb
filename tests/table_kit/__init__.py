"""What the tests of the table share: a browser, JupyterLab on loopback, and a check for leaks."""
