"""Writes spaces of the 3x3x3 as .tws files, so that twsearch can count `--moves` and `--pieces`.

Pieces are strings of face letters, and a turn is a substitution of letters. This model shares no
code with cubecensus, so the two programs also check each other.
"""

from collections.abc import Mapping, Sequence

SETS = {
    "corners": "UFR URB UBL ULF DRF DFL DLB DBR".split(),
    "edges": "UF UR UB UL DF DR DB DL FR FL BR BL".split(),
}
# The neighbours of each face, clockwise.
ADJACENT_FACES = {"U": "FLBR", "D": "FRBL", "F": "URDL", "B": "ULDR", "R": "UBDF", "L": "UFDB"}
QUARTER_TURN_COUNTS = {"": 1, "2": 2, "'": 3}


def apply_sequence(piece: str, sequence: str) -> str:
    """Returns the faces on which the stickers of `piece` lie after the face turns `sequence`."""
    for move in sequence.split():
        if move[0] in piece:
            faces = ADJACENT_FACES[move[0]]
            shift = QUARTER_TURN_COUNTS[move[1:]]
            piece = piece.translate(str.maketrans(faces, faces[shift:] + faces[:shift]))
    return piece


def format_row(values: Sequence[object]) -> str:
    """Formats `values` as one line."""
    return " ".join(map(str, values)) + "\n"


def format_move_rows(slots: Sequence[str], sequence: str) -> str:
    """Formats the source of each of `slots` under `sequence`, and then the twist of each."""
    images = [apply_sequence(piece, sequence) for piece in slots]
    sources = [[set(faces) for faces in images].index(set(slot)) for slot in slots]
    twists = [slot.index(images[source][0]) for slot, source in zip(slots, sources)]
    return format_row(sources) + format_row(twists)


def format_solved_rows(slots: Sequence[str], pieces: Mapping[str, str]) -> str:
    """Formats the labels and the orientations of `slots`, of which `pieces` are selected."""
    suffixes = [pieces.get(slot) for slot in slots]
    keys = [slot if suffix in ("", ":place") else suffix for slot, suffix in zip(slots, suffixes)]
    labels = [list(dict.fromkeys(keys)).index(key) for key in keys]
    orientations = ["0" if suffix in ("", ":orient") else "?" for suffix in suffixes]
    return format_row(labels) + format_row(orientations)


def format_definition(generators: Sequence[str], pieces: Mapping[str, str]) -> str:
    """Formats the file for the sequences `generators`.

    `pieces` maps each selected piece to "", ":place" or ":orient".
    """
    sets = {name: slots for name, slots in SETS.items() if pieces.keys() & slots}
    text = "".join(f"Set {name} {len(slots)} {len(slots[0])}\n" for name, slots in sets.items())
    rows = (f"{name}\n{format_solved_rows(slots, pieces)}" for name, slots in sets.items())
    text += f"StartState\n{''.join(rows)}End\n"
    for index, sequence in enumerate(generators):
        rows = (f"{name}\n{format_move_rows(slots, sequence)}" for name, slots in sets.items())
        text += f"MoveTransformation M{index}M\n{''.join(rows)}End\n"
    return text
