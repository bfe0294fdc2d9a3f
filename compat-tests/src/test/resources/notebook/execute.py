"""execute.py IN OUT: runs a notebook, and interrupts each cell tagged so once it shows progress."""

import asyncio
import sys

import nbformat
from nbclient import NotebookClient


class Interrupting(NotebookClient):
    def process_message(self, msg, cell, cell_index):
        if msg["msg_type"] == "display_data" and "interrupt" in cell.metadata.get("tags", []):
            self.interrupting = asyncio.ensure_future(self.km.interrupt_kernel())
        if msg["msg_type"] == "update_display_data":
            cell.metadata["updates"] = cell.metadata.get("updates", 0) + 1
        return super().process_message(msg, cell, cell_index)


notebook = nbformat.read(sys.argv[1], as_version=4)
try:
    Interrupting(notebook, kernel_name="java", timeout=270).execute()
finally:
    nbformat.write(notebook, sys.argv[2])
