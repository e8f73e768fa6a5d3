"""An editor cannot follow names that load on first use, so each is also imported for type checkers."""

import ast
import inspect
from importlib import import_module

import pytest


@pytest.mark.parametrize("package", ["antrules", "antrules.export", "antrules.patterns", "antrules.contours"])
def test_every_public_name_has_a_static_import_of_the_same_thing(package):
    module = import_module(package)
    imports = [node for node in ast.walk(ast.parse(inspect.getsource(module))) if isinstance(node, ast.ImportFrom)]
    homes = {alias.name: node.module for node in imports for alias in node.names}
    for name in module.__all__:
        assert getattr(import_module(homes[name]), name) is getattr(module, name)
