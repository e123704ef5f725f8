from importlib import import_module

from proofs import NAMES
from proofs.template import main

main(*(import_module(f"proofs.{name}").THEOREM for name in NAMES))
