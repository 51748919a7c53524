"""The look of a Word file, as named styles that its reader can change in one place."""

from typing import Any

from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Pt

# name: (font size, bold, space before, space after), in points
_PARAGRAPH_STYLES = {
    "Normal": (11, False, 0, 0),
    "Title": (18, True, 0, 12),
    "Heading 1": (14, True, 16, 6),
    "Heading 2": (12, True, 12, 4),
    "Body Text": (11, False, 6, 6),
    "List Bullet": (11, False, 2, 2),
    "Caption": (10, True, 10, 6),
    "Callout": (11, False, 8, 8),
    "Fact": (11, False, 1, 1),
    "Figure": (11, False, 10, 0),
    "Table Text": (10, False, 1.5, 1.5),
    "Table Group": (10, True, 1.5, 1.5),
    "Table Level": (10, False, 1.5, 1.5),
    "Table Heading": (10, True, 2, 2),
    "Table Spanner": (10, True, 2, 0),
    "Table Note": (9, False, 3, 2),
}
# python-docx has no interface for borders, shading or a table's style.
_DECORATIONS = {
    "Callout": [
        '<w:pBdr><w:left w:val="single" w:sz="24" w:space="6" w:color="D55E00"/></w:pBdr>',
        '<w:shd w:val="clear" w:color="auto" w:fill="FAEBE0"/>',
    ],
    # On the paragraph rather than the cell, so that neighbours' rules do not join.
    "Table Spanner": ['<w:pBdr><w:bottom w:val="single" w:sz="4" w:space="2"/></w:pBdr>'],
}
_TABLE_STYLE = """<w:style w:type="table" w:customStyle="1" w:styleId="JournalTable">
  <w:name w:val="Journal Table"/><w:basedOn w:val="TableNormal"/>
  <w:tblPr>
    <w:tblBorders><w:top w:val="single" w:sz="8"/><w:bottom w:val="single" w:sz="8"/></w:tblBorders>
    <w:tblCellMar><w:left w:w="80" w:type="dxa"/><w:right w:w="80" w:type="dxa"/></w:tblCellMar>
  </w:tblPr>
</w:style>"""
PAGE_NUMBER = '<w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'
HEADER_CELL = (
    '<w:tcBorders><w:bottom w:val="single" w:sz="4"/></w:tcBorders>',
    '<w:vAlign w:val="bottom"/>',
)


def element(xml: str) -> Any:
    return parse_xml(f"<w:holder {nsdecls('w')}>{xml}</w:holder>")[0]


def restyle(word: Any) -> None:
    """Replace the blue of python-docx's template with a manuscript's black Times."""
    styles = word.styles
    styles.element.append(element(_TABLE_STYLE))
    for name, (size, bold, before, after) in _PARAGRAPH_STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        style = styles[name]
        for unwanted in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:contextualSpacing"):
            unwanted.getparent().remove(unwanted)
        style.element.get_or_add_pPr().extend(map(element, _DECORATIONS.get(name, [])))
        style.font.name = "Times New Roman"
        style.font.size, style.font.bold = Pt(size), bold
        layout = style.paragraph_format
        layout.space_before, layout.space_after, layout.line_spacing = Pt(before), Pt(after), 1
    styles["Figure"].paragraph_format.keep_with_next = True
    styles["Callout"].paragraph_format.left_indent = Pt(9)
    styles["Table Level"].paragraph_format.left_indent = Pt(10)
    fact = styles["Fact"].paragraph_format
    fact.left_indent, fact.first_line_indent = Pt(140), Pt(-140)
    # The template would otherwise open in Word's compatibility mode.
    for mode in word.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(qn("w:val"), "15")
