"""What import-linter cannot see: private names, games' names, and imports from an `__init__`."""

import ast
import importlib.util
from pathlib import Path

import rummy_agents
import rummy_env
import rummy_training
from rummy_env.rules import VARIANTS


def sources():
    for package in (rummy_env, rummy_agents, rummy_training):
        root = Path(package.__file__).parent
        for path in root.rglob("[!.]*.py"):
            yield root.name, path.relative_to(root), ast.walk(ast.parse(path.read_text("utf-8")))


def test_no_package_imports_anothers_private_module_or_name():
    """The helpers in `rummy_env._util` are hidden from users, and shared by all three."""
    found = []
    for package, path, nodes in sources():
        for node in nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    name = f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".")
                    if name.startswith("rummy_") and not name.startswith(package) and "._" in name:
                        found.append((path, name))
    assert [(p, name) for p, name in found if "._" in name.removeprefix("rummy_env._util")] == []


def test_no_shared_file_branches_on_a_game():
    found = [
        (path, node.lineno)
        for _, path, nodes in sources()
        if path.parts[0] not in VARIANTS
        for node in nodes
        if isinstance(node, ast.Compare | ast.MatchValue)
        and any(getattr(part, "value", None) in VARIANTS for part in ast.walk(node))
    ]
    assert found == []


def test_no_module_imports_from_its_packages_top_level():
    """An `__init__` only hands names on. So the modules can be imported in any order."""
    found = [
        (path, node.lineno)
        for package, path, nodes in sources()
        for node in nodes
        if isinstance(node, ast.ImportFrom) and node.module == package
        for alias in node.names
        if not importlib.util.find_spec(f"{package}.{alias.name}")
    ]
    assert found == []
