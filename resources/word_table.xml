{# A table as journals set it: a rule above and below, and one under the header, which comes again on each page. #}
{% macro cell(text, column, span, bold, keep, indented=false, header=false, shaded=false) %}
<w:tc><w:tcPr><w:tcW w:type="dxa" w:w="{{ (twips if span > 1 else twips * layout.shares[column])|int }}"/>
{% if span > 1 %}<w:gridSpan w:val="{{ span }}"/>{% endif %}
{% if header %}<w:tcBorders><w:bottom w:val="single" w:sz="4" w:color="000000"/></w:tcBorders><w:vAlign w:val="bottom"/>
{% elif shaded %}<w:shd w:val="clear" w:color="auto" w:fill="DDE4EA"/>{% endif %}
</w:tcPr><w:p><w:pPr><w:pStyle w:val="TableText"/>{% if keep %}<w:keepNext/>{% endif %}
{% if indented %}<w:ind w:left="180"/>{% endif %}{% if column >= table.labels %}<w:jc w:val="right"/>{% endif %}</w:pPr>
<w:r><w:rPr>{% if bold %}<w:b/>{% endif %}{% if layout.scale < 1 %}<w:sz w:val="{{ (16 * layout.scale)|int }}"/>{% endif %}</w:rPr>{% for line in text.split("\n") %}{% if not loop.first %}<w:br/>{% endif %}<w:t xml:space="preserve">{{ line }}</w:t>{% endfor %}</w:r></w:p></w:tc>
{% endmacro %}
<w:tbl xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:tblPr><w:tblW w:type="dxa" w:w="{{ twips|int }}"/>
<w:tblBorders><w:top w:val="single" w:sz="6" w:color="000000"/><w:bottom w:val="single" w:sz="6" w:color="000000"/></w:tblBorders>
<w:tblLayout w:type="fixed"/>
<w:tblCellMar><w:left w:type="dxa" w:w="50"/><w:right w:type="dxa" w:w="50"/></w:tblCellMar></w:tblPr>
<w:tblGrid>{% for share in layout.shares %}<w:gridCol w:w="{{ (twips * share)|int }}"/>{% endfor %}</w:tblGrid>
<w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
{% for text in layout.header %}{{ cell(text, loop.index0, 1, true, true, header=true) }}{% endfor %}
</w:tr>
{% for row in layout.rows %}
<w:tr><w:trPr><w:cantSplit/></w:trPr>
{% set span = table.header|length if row.cells|length == 1 else 1 %}
{% for text in row.cells %}{{ cell(text, loop.index0, span, false, not row.ends_page, row.indented and loop.first, shaded=row.marked) }}{% endfor %}
</w:tr>
{% endfor %}
</w:tbl>
