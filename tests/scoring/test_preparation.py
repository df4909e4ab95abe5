import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toxsieve.text.language import other_language
from toxsieve.text.prepare import prepare


@pytest.mark.parametrize(
    ("text", "prepared"),
    [
        ("  a\r\n\tb ", "a b"),
        ("ｗｉｄｅ 𝐛𝐨𝐥𝐝 ⓡⓘⓝⓖ 🅱🅾🆇 sᴍᴀʟʟ", "wide bold ring BOX small"),
        ("hid\u200bd\u00aden\x00", "hidden"),
        ("cut \ud83d", "cut"),
        ("cafe\u0301\u00a0noir", "café noir"),
        ("s\u0336t\u0336r\u0336u\u0336c\u0336k\u0336", "struck"),
        ("what a с\u043ewаrd, a сοmiс", "what a coward, a comic"),
        ("such an аре", "such an ape"),
        ("a c o w a r d", "a coward"),
        ("g o a w a y n o w please", "go away now please"),
        ("c.o.w.a.r.d c-l-o-w-n cow_ard c. l. o. w. n.", "coward clown coward clown."),
        ("clooooown goooood cl0wwwwn", "clown good clown"),
        ("c0w4rd cr3t1n j@ck@$$ b!got", "coward cretin jackass bigot"),
        ("c·o·w·a·r·d c...l...o...w...n c / l / o / w / n", "coward clown clown"),
        ("U R A C L O W N", "U R A CLOWN"),
        ("Bigo7 !diot bigo+ n00bish numpt\u0443", "Bigot idiot bigot noobish numpty"),
        ("buzz offff, me toooo, gooooo", "buzz off, me too, go"),
        ("<b class='a coward'>look</b>", "look a coward"),
        ("imb*cile co**wa**rd", "imbecile coward"),
        ("#GoAwayNow #goawaynow", "#Go Away Now #go away now"),
        ("<p>a <em>cow</em>ard<br/>again</p>", "a coward again"),
        ('<a href="/x" title="a coward">look</a>', "look a coward"),
        ("&lt;3 &#x63;oward &amp; co", "<3 coward & co"),
        ("<b></b> &nbsp;", ""),
    ],
)
def test_a_disguise_is_undone(text, prepared):
    assert prepare(text) == prepared


@pytest.mark.parametrize(
    "text",
    [
        "The 1st mp3 of the 50s cost $100, and H1N1 shut the A55.",
        "Options a b c d e, or 1 2 3, in the U.S.A. and/or re-sign the e-mail.",
        "It's *not* what I said*, see https://example.org/aaa?b=3e",
        "R&D, this&nothing, x<y and y>z, <i think not>, <!-- aside -->",
        "Straße, café, żółć, Việt Nam 🇻🇳",
        "Это сор, а не оса.",
        "नमस्ते दुनिया",
        "I got an A, a B, a C; mail ann@gmail.com about food4all, Mountain5 or x+y+z in C++",
        "Henry VIII, WWIII, www.example.org, 1,000,000",
    ],
)
def test_ordinary_text_is_not_damaged(text):
    assert prepare(text) == text


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.text(max_size=60) | st.text("aio10@$!*.-_ <>/b&#;=\"'éт\u0336", max_size=40))
def test_any_text_is_prepared_and_judged_for_language(text):
    prepared = prepare(text)
    assert prepared == " ".join(prepared.split())
    assert other_language(prepared, ["en"]) != "en"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Mañana vamos a la playa con los niños.", "es"),
        ("Nous partons demain matin.", "fr"),
        ("今天天气很好", "zh"),
        ("Какая хорошая погода", "ru"),
        ("太好了", "zh"),
        ("Eres un pesado", "es"),
        ("This is what I think about the whole thing. Какая сегодня хорошая погода.", "ru"),
        ("gg ez noobs", None),
        ("ok ಠ_ಠ", None),
        ("lmao bruh fr fr", None),
        ("idk tbh, ur call m8", None),
        ("Thanks, Siobhán!", None),
        ("We had crème brûlée in Besançon and loved it", None),
        ("¯\\_(ツ)_/¯", None),
        ("@user #blessed https://example.org 123", None),
    ],
)
def test_other_languages_are_told_from_slang(text, language):
    assert other_language(text, ["en"]) == language
    assert other_language(text, ["en", language or "en"]) is None
