"""Checks the direction of includes. Its arguments are the C++ files to check."""

import re
import sys
from pathlib import Path

# Each folder may include its own headers, and those of the folders that are listed for it. It may
# list only folders that come before it in this table, so there can be no cycle. A folder that is
# not in the table belongs to the nearest one above it.
# A single header may be listed in place of its folder.
STORE_API = (
    "storage storage/base storage/engine/config.h storage/engine/document.h "
    "storage/engine/operations.h storage/table/value_loan.h"
)
LAYERS = {
    "asio": "",
    "protocol": "",
    "storage/base": "",
    "storage/memory": "storage/base",
    "storage/json": "storage/base",
    "storage/table": "storage/base storage/memory",
    "storage/index": "storage/base storage/memory storage/table",
    "storage/journal": "storage/base storage/table",
    "storage/schema": "storage/base storage/json",
    "storage/engine": "storage/base storage/json storage/table storage/index storage/journal "
    "storage/schema",
    "storage/batch": "storage/base storage/json storage/schema storage/engine",
    "storage/recovery": "storage/base storage/journal storage/schema storage/engine",
    "storage/replica": "storage/base storage/journal storage/schema storage/engine "
    "storage/recovery",
    "storage": "storage/base storage/memory storage/json storage/table storage/schema "
    "storage/engine storage/batch",
    "server/replication": "protocol storage/base",
    "server/setup": f"protocol {STORE_API} storage/journal storage/schema server/replication",
    "server/security": "protocol storage/base storage/schema server/setup",
    "server/durability": "storage storage/base storage/journal storage/recovery "
    "server/replication server/setup",
    "server/execute": "protocol storage storage/base storage/schema server/replication "
    "server/setup server/security server/durability",
    "server/dialects": f"protocol {STORE_API} storage/json storage/schema server/setup "
    "server/security server/durability server/replication server/execute",
    "server/network": "asio protocol storage/store.h server/setup server/security "
    "server/durability server/replication server/execute server/dialects",
    "server/monitoring": "asio protocol server/setup server/security server/execute "
    "server/replication server/network",
    "server/cluster": "asio protocol storage/base storage/journal storage/schema storage/recovery "
    "storage/replica server/replication server/setup server/security server/durability "
    "server/network",
    "server": "asio storage storage/base storage/journal server/replication server/setup "
    "server/security server/durability server/execute server/monitoring server/network "
    "server/cluster",
    "client": "asio protocol",
    "cli/local": "client storage/base storage/json",
    "cli/remote": "protocol client storage/base storage/json storage/schema cli/local",
    "cli/formats": "protocol storage/base storage/json storage/schema cli/local cli/remote",
    "cli/loading": "protocol client storage/base storage/schema cli/local cli/remote",
    "cli/commands": "protocol client storage/base storage/json storage/journal storage/recovery "
    "server/setup server/cluster cli/local cli/remote cli/formats cli/loading",
    "cli": "protocol client storage/base storage/json cli/local cli/remote cli/formats "
    "cli/commands",
    "bench": "asio protocol storage client",
}
INCLUDE = re.compile(r'#include (?:"([^"]+)"|<(asio)[/.])')


def layer_of(path: str) -> str | None:
    candidates = [path, *map(str, Path(path).parents)]
    return next((folder for folder in candidates if folder in LAYERS), None)


def errors_in_table() -> list[str]:
    order = list(LAYERS)
    return [
        f"{__file__}: {folder} lists {other}, which does not come before it"
        for folder, allowed in LAYERS.items()
        for other in allowed.split()
        if layer_of(other) not in order[: order.index(folder)]
    ]


def errors_in_file(path: str) -> list[str]:
    layer = layer_of(path)
    if layer is None:
        return [f"{path}: its folder is not in the table in {__file__}"]
    allowed = [layer, *LAYERS[layer].split()]
    errors = []
    for number, line in enumerate(Path(path).read_text(encoding="utf-8").splitlines(), 1):
        match = INCLUDE.match(line)
        if match is None:
            continue
        header = match[1] or match[2]
        if header not in allowed and layer_of(header) not in allowed:
            errors.append(f"{path}:{number}: {layer}/ must not include {header}")
    return errors


def main() -> int:
    errors = errors_in_table()
    for path in sys.argv[1:]:
        errors += errors_in_file(path)
    for error in errors:
        print(error, file=sys.stderr)
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
