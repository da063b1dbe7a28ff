"""Where a table starts, and whether its first row is a header or a link."""

import re

import numpy as np

from gt_backbone.io.files.cells import ALL, SAMPLE_ROWS, Cells

# Words that name what a column holds, and seldom one vertex.
_ROLES = frozenset(
    """
    account actor affiliation animal article artist attribute author bacteria bank board book buyer
    category cell character child citation cited citing city class club cluster code col column committee
    community company compound consumer country course customer dest destination director disease disperser
    doc document drug dst ego alter employee end entity enzyme event feature film firm flower forum frugivore
    from gene genre genus group hashtag head herbivore higher host id idx index ingredient insect
    institution investor island item journal key keyword label language left level location lower member
    metabolite movie name node organisation organization origin otu page paper parasite parasitoid parent
    participant pathway patient people person phage plant player pollinator predator prey product project
    protein reaction receiver recipe recipient repo repository resource right row sample seller sender side
    site song source sp species src start student subject symptom tag tail target taxa taxon team term
    territory tgt to token topic track trait type user value vertex virus visitor woman word
    """.split()  # noqa: SIM905
)
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
_MAX_TITLE_ROWS = 20


def is_number(cell: str | None) -> bool:
    return cell is not None and _NUMBER.fullmatch(cell.strip()) is not None


def is_role(cell: str | None) -> bool:
    """Whether the cell reads like "plant", "Plant species", "userId" or "node_1"."""
    words = [word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*", cell or "")]
    known = [word in _ROLES or word.removesuffix("s") in _ROLES for word in words if len(word) > 1]
    return bool(known) and all(known)


def without_title(cells: Cells) -> Cells:
    """The table alone: without the lines above it, or the blank columns around it."""
    if not len(cells.lines):
        raise ValueError("the file is empty")
    top = cells.take(slice(_MAX_TITLE_ROWS), ALL)
    rows = [top.row(row) for row in range(len(top.lines))]
    is_table = [len(row) > 1 for row in rows]
    if not any(is_table):
        raise ValueError(
            f"{top.show(0)} and those below have one column, but two are needed; separator= names an unusual separator"
        )
    start = is_table.index(True)
    if start and cells.filled[0, 0] and cells.codes[0, 0] in cells.codes[start + 1 :, 0]:
        start = 0  # no title, but a row with a gap in it
    if not all(map(is_role, rows[start][:2])):  # details of an export can have several cells too
        start = next((row for row in range(start + 1, len(rows)) if is_table[row] and _heads_table(cells, row)), start)
    used = np.flatnonzero(cells.filled[start:].any(axis=0))
    notes = [f"title skipped ({start} {'line' if start == 1 else 'lines'} from {rows[0][0][:30]!r})"]
    return cells.take(slice(start, None), slice(used[0], used[-1] + 1), *notes[: bool(start)])


def _heads_table(cells: Cells, row: int) -> bool:
    """Whether the row is a header, set apart from the rows above by a blank line, its width or their colons."""
    names, below = cells.row(row), cells[row + 1 : row + SAMPLE_ROWS]
    follows_gap = cells.lines[row] > cells.lines[row - 1] + 1
    is_wider = len(names) > cells.filled[:row].sum(axis=1).max()
    follows_keys = all(str(cell).endswith(":") for cell in cells[:row, 0]) and not names[0].endswith(":")
    if not (follows_gap or is_wider or follows_keys) or set(cells[:row, 0]) & set(below[:, 0]) - {None}:
        return False
    is_above_numbers = not any(map(is_number, names)) and any(map(is_number, below.flat))
    if follows_gap and (follows_keys or (is_wider and is_above_numbers)):
        return True
    return names_columns(cells.take(slice(row, None), ALL), np.flatnonzero(cells.filled[row])[:2].tolist())


def names_columns(cells: Cells, pair: list[int]) -> bool:
    """Whether the first row has two words for what columns hold, which are unlike anything below."""
    return all(is_role(cells[0, i]) and not _is_like(cells, i, pair) for i in pair)


def has_header(cells: Cells, pair: list[int], one_id_space: bool) -> bool:
    """Whether the first row of an edge list names its columns. ``pair`` are the columns of names."""
    first = cells[0]
    names = first[pair]
    roles = [is_role(name) for name in names]
    if all(roles) and not any(map(_has_digit, names)):
        is_other = (cells.codes != cells.codes[0]).any(axis=1)  # joined files repeat their header
        cells = cells.take(np.r_[True, is_other[1:]], ALL)
    alike = [_is_like(cells, i, pair if one_id_space else [i]) for i in pair]
    body = cells[1:SAMPLE_ROWS]
    sample = [list(filter(None, column)) for column in body.T]
    counts = [i for i, column in enumerate(sample) if i not in pair and column and all(map(is_number, column))]

    if all(roles) and not any(alike):
        return True
    if any(first[i] and not is_number(first[i]) for i in counts) and not any(map(is_number, names)):
        return not all(alike) or _ask(cells)
    if first.tolist() == list(map(str, range(len(first)))) and len(body) and not any(alike):
        return True  # pandas numbers the columns that have no name
    if all(alike) or any(like and not role for like, role in zip(alike, roles, strict=True)):
        return False
    if any(map(is_number, [*names, *first[counts]])):
        return False
    # Words above a column of numbered ids
    if not any(alike) and any(
        len(sample[i]) > 1 and all(map(_has_digit, sample[i])) and not _has_digit(first[i]) for i in pair
    ):
        return not {"na", "null", "nan", "none"} & {str(name).casefold() for name in names} or _ask(cells)
    return _ask(cells)


def _ask(cells: Cells) -> bool:
    raise ValueError(f"{cells.show(0)} could be a header or data: pass header=True or header=False")


def _has_digit(cell: str | None) -> bool:
    return re.search(r"\d", cell or "") is not None


def _pattern(cell: str | None) -> str | None:
    """What numbered ids ("u1", "u27") or single letters have in common."""
    if cell is None or (len(cell) == 1 and cell.isalpha()):
        return cell and "a"
    return "0" if is_number(cell) else re.sub(r"\d+", "0", cell)


def _is_like(cells: Cells, column: int, others: list[int]) -> bool:
    """Whether the first row's cell comes again in the other columns, or cells there follow its pattern."""
    if not cells.filled[0, column]:
        return False
    patterns = map(_pattern, cells[1:SAMPLE_ROWS, others].flat)
    return _pattern(cells[0, column]) in patterns or cells.codes[0, column] in cells.codes[1:, others]
