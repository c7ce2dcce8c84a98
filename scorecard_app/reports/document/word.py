"""A document as an editable Word file, with Word's own styles for headings, captions, lists and tables."""

import io
from datetime import UTC, datetime
from typing import Any

import docx
from docx.document import Document as WordDocument
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import qn
from docx.shared import Inches, Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph as WordParagraph

from scorecard_app.own_files import CREATOR
from scorecard_app.reports.document.pages import fill
from scorecard_app.reports.document.parts import TEXT_INCHES, Document, Exhibit, Facsimile, Figure, Heading, Paragraph
from scorecard_app.reports.document.pdf import page_picture, page_size
from scorecard_app.reports.document.table import Table
from scorecard_app.reports.document.table_layout import lay_out_table
from scorecard_app.words import xml_text

_STYLES = {
    "Normal": (10, False, 0, 6),
    "Title": (18, True, 0, 6),
    "Heading 1": (14, True, 14, 4),
    "Heading 2": (11.5, True, 10, 3),
    "Caption": (9, False, 8, 4),
    "List Bullet": (10, False, 0, 3),
    "Bibliography": (8.5, False, 0, 2),
    "Footer": (8, False, 0, 0),
    "Table Text": (8, False, 1, 1),
    "Table Note": (8, False, 3, 10),
    "Figure": (10, False, 6, 0),
}
"""Each style's size, whether it is bold, and the space before and after it, in points."""
_PARAGRAPHS = {"bullet": "List Bullet", "reference": "Bibliography"}
_MAX_HEIGHT = 8.3


def to_docx(document: Document, *, paper: str = "A4") -> bytes:
    """The Word file."""
    word = _blank(xml_text(document.title), paper)
    for part in document.parts:
        if isinstance(part, Heading):
            word.add_heading(xml_text(part.text), part.level)
        elif isinstance(part, Paragraph):
            paragraph = word.add_paragraph(style=_PARAGRAPHS.get(part.style))
            if part.lead:
                paragraph.add_run(f"{part.lead} ").bold = True
            run = paragraph.add_run(xml_text(part.text))
            if part.style == "prompt":
                run.font.highlight_color = WD_COLOR_INDEX.YELLOW
        elif isinstance(part.content, Table):
            _add_table(word, part, part.content)
        else:
            _add_figure(word, part, part.content)
    word.save(stream := io.BytesIO())
    return stream.getvalue()


def _blank(title: str, paper: str) -> WordDocument:
    word, size = docx.Document(), page_size(paper)
    section, millimetres = word.sections[0], size.size(size.Unit.Millimeter)
    section.page_width, section.page_height = Mm(millimetres.width()), Mm(millimetres.height())
    section.left_margin = section.right_margin = Inches((millimetres.width() / 25.4 - TEXT_INCHES) / 2)
    section.top_margin = section.bottom_margin = Inches(0.85)
    for name, (points, bold, before, after) in _STYLES.items():
        style: Any = word.styles[name] if name in word.styles else word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        # The library's template gives headings the theme's font and colour, and the title a rule.
        for element in style.element.xpath(".//w:rFonts | .//w:pBdr | .//w:contextualSpacing"):
            element.getparent().remove(element)
        font, form = style.font, style.paragraph_format
        font.name, font.size, font.bold, font.color.rgb = "Arial", Pt(points), bold, RGBColor(0, 0, 0)
        form.space_before, form.space_after, form.widow_control = Pt(before), Pt(after), True
        form.line_spacing = 1.15 if points == 10 and name != "Figure" else 1
    word.styles["Figure"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    word.styles["Figure"].paragraph_format.keep_with_next = True
    word.styles["Caption"].paragraph_format.keep_together = True
    word.styles["Table Note"].paragraph_format.keep_together = True
    footer = section.footer.paragraphs[0]
    footer.add_run(f"{title} · page ")
    _add_field(footer, "PAGE", "1")
    facts = word.core_properties
    facts.title, facts.author, facts.comments, facts.last_modified_by = title[:255], "", "", CREATOR
    facts.created = facts.modified = datetime.now(UTC)
    return word


def _add_caption(word: WordDocument, exhibit: Exhibit, legend: str = "") -> WordParagraph:
    """Its number is a field, so Word numbers it again when the authors add or drop a table."""
    caption = word.add_paragraph(style="Caption")
    caption.add_run(f"{exhibit.noun} {exhibit.series}").bold = True
    _add_field(caption, f"SEQ {exhibit.noun}{exhibit.series} \\* ARABIC", str(exhibit.number), bold=True)
    caption.add_run(xml_text(f". {exhibit.content.title}.")).bold = True
    if legend:
        caption.add_run(xml_text(f" {legend}"))
    return caption


def _add_field(paragraph: WordParagraph, instruction: str, shown: str, *, bold: bool = False) -> None:
    for step in ("begin", instruction, "separate", "", "end"):
        run = paragraph.add_run("" if step else shown)
        run.bold = bold
        if step == instruction:
            run.element.append(code := OxmlElement("w:instrText"))
            code.text = instruction
        elif step:
            run.element.append(OxmlElement("w:fldChar", {qn("w:fldCharType"): step}))


def _add_table(word: WordDocument, exhibit: Exhibit, table: Table) -> None:
    caption = _add_caption(word, exhibit)
    caption.paragraph_format.keep_with_next = True
    # A template is some twenty times faster than the library's calls for each cell.
    markup = fill("word_table.xml", table=table, layout=lay_out_table(table), twips=TEXT_INCHES * 1440)
    caption._p.addnext(parse_xml(xml_text(markup)))
    word.add_paragraph(xml_text(table.note), "Table Note")


def _add_figure(word: WordDocument, exhibit: Exhibit, figure: Figure | Facsimile) -> None:
    paragraph = word.add_paragraph(style="Figure")
    for content, (width, height) in figure.pictures() if isinstance(figure, Figure) else [page_picture(figure.html)]:
        width *= min(1, TEXT_INCHES / width, _MAX_HEIGHT / height)
        picture = paragraph.add_run().add_picture(io.BytesIO(content), Inches(width))
        picture._inline.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))
        picture._inline.docPr.set("descr", xml_text(figure.title))
    caption = _add_caption(word, exhibit, figure.legend if isinstance(figure, Figure) else "")
    caption.paragraph_format.space_after = Pt(12)
