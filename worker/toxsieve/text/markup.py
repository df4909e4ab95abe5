"""Removes HTML, keeping whatever a reader of the page could see."""

import html
import re

_INLINE = (
    "a|abbr|b|bdi|bdo|big|cite|code|del|dfn|em|font|i|ins|kbd|mark|q|s|samp|small|span|strike|"
    "strong|sub|sup|time|tt|u|var|wbr"
)
_BLOCK = (
    "article|blockquote|body|br|center|dd|details|div|dl|dt|figcaption|figure|h[1-6]|hr|html|img|"
    "li|ol|p|pre|section|summary|table|tbody|td|th|thead|tr|ul"
)
_ATTRIBUTE = r"""\s++([\w:-]++)=("[^"<>]*+"|'[^'<>]*+'|[^\s"'<>]++)"""
# Only real elements with well-formed attributes: "<you idiot>" and "a <b and c> d" are text.
_TAG = re.compile(
    rf"</?(?:(?P<inline>{_INLINE})|{_BLOCK})(?P<attributes>(?:{_ATTRIBUTE})*+)\s*+/?>", re.I
)
_FOR_THE_BROWSER = re.compile(
    "align|class|color|dir|face|height|href|id|lang|loading|rel|size|src|style|target|width", re.I
)
# `html.unescape` alone would also read "this&nothing" as "this¬hing".
_ENTITY = re.compile(r"&(?:#[0-9]{1,12};?|#[xX][0-9a-fA-F]{1,12};?|\w{2,32};)")


def without_markup(text: str) -> str:
    if "<" in text:
        asides: list[str] = []

        def remove(tag: re.Match[str]) -> str:
            for name, value in re.findall(_ATTRIBUTE, tag["attributes"]):
                # A site that shows comments as plain text shows a sentence in any attribute.
                is_prose = " " in value and not (name.lower() == "style" and ":" in value)
                if is_prose or not _FOR_THE_BROWSER.fullmatch(name):
                    asides.append(value.strip("\"'"))
            return "" if tag["inline"] else " "

        # Tooltips and the like go last, where they cannot split a word.
        text = " ".join([_TAG.sub(remove, text), *asides])
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text
