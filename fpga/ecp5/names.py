"""Reads the names that `synthesis.name_cells` gives."""

_DEEPEST_BLOCK = 4


def owner_of(cell_name: str) -> str:
    return cell_name.partition("#")[0]


def blocks_of(cell_name: str) -> list[str]:
    """The whole design (""), then each block around the cell, from the outside in."""
    path = owner_of(cell_name).split(".")[:-1][:_DEEPEST_BLOCK]
    return [".".join(path[:length]) for length in range(len(path) + 1)]
