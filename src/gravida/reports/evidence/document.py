"""A report: an opening verdict, then sections of paragraphs, tables and figures."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gravida.reports.atomic_writes import write_file
from gravida.reports.drawing import as_pdf, as_svg
from gravida.reports.evidence.verdicts import Verdict
from gravida.reports.pages import render
from gravida.reports.terminal import text_table
from gravida.results import disclosure
from gravida.results.blocks import Block, Drawing, Table


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    """`warnings` stand above the verdicts, and `remarks` below them."""

    title: str
    warnings: Sequence[str]
    verdicts: Mapping[str, Verdict]
    remarks: Sequence[str]
    sections: Sequence[Section]

    def as_html(self) -> str:
        return render("report.html", report=self, key=disclosure.KEY, as_svg=as_svg)

    def save_figures(self, folder: Path) -> None:
        for block in (block for section in self.sections for block in section.blocks):
            if isinstance(block, Drawing):
                write_file(folder / f"{block.name}.pdf", as_pdf(block))

    def as_text(self, tables: Sequence[Table], width: int) -> str:
        """The opening, and the tables that matter most."""
        verdicts = (" ".join([name, v.headline, *v.details]) for name, v in self.verdicts.items())
        paragraphs = [*self.warnings, *verdicts, " ".join(self.remarks)]
        parts = [textwrap.fill(text, min(width, 100)) for text in paragraphs if text]
        parts += ["\n".join([t.caption, *text_table(t.header, t.rows, width)]) for t in tables]
        return "\n\n".join(parts) + "\n"
