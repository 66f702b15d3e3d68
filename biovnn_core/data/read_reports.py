"""What a reader tells the user about a file."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReadReport:
    """What was read from one file.

    Attributes
    ----------
    file, orientation
        The file's name, and ``"genes in rows"`` or ``"genes in columns"``.
    samples, genes, blank_cells
        Counts in the table that came out.
    renamed
        The approved symbol of each name that was a previous symbol, an alias, an id or a date.
    unknown
        Names that were left out because they match no gene, or several.
    duplicated
        Genes that the file holds more than once.
    notes
        Anything else that was decided, as sentences.
    """

    file: str
    orientation: str
    samples: int
    genes: int
    renamed: dict[str, str] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)
    duplicated: list[str] = field(default_factory=list)
    blank_cells: int = 0
    notes: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        """The report as plain sentences."""
        size = f"{count(self.samples, 'sample')} and {count(self.genes, 'gene')}"
        lines = [f"{self.file}: {size}, {self.orientation}."]
        if self.renamed:
            pairs = [f"{name} → {symbol}" for name, symbol in self.renamed.items()]
            lines.append(f"Mapped {count(len(pairs), 'name')} to approved symbols: {some(pairs, most=3)}.")
        if self.unknown:
            lines.append(f"Left out {count(len(self.unknown), 'unknown name')}: {some(self.unknown)}.")
        if self.duplicated:
            lines.append(
                f"Found {count(len(self.duplicated), 'gene')} more than once: {some(self.duplicated)}. "
                "The current name outranks an older one, and then the highest value counts."
            )
        if self.blank_cells:
            lines.append(f"Read {count(self.blank_cells, 'blank cell')} as missing, not as zero.")
        return lines + self.notes


def some(names: list[str], *, most: int = 5) -> str:
    """The first few names, for a sentence."""
    shown = ", ".join(name[:60] or "(blank)" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def count(number: int, noun: str) -> str:
    """A number with its noun: "1 gene", "2,000 genes"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
