"""The words that Stanford's tokenizer treats specially.

A capital in an entry must be a capital in the text. Other letters match in either case.
"""


def _entries(text: str) -> dict[str, bool]:
    """Each entry in lower case, and whether it must start with a capital."""
    return {entry.lower(): entry[0].isupper() for entry in text.split()}


# Abbreviations that keep their period even if a letter follows at once.
FIRM = _entries("""
    al ala apr ariz Ark assn aug Az bancorp bhd bldg blvd bros calif co colo conn corp cos ct
    dak dec Del ed.d esq est etc ext feb fla fri ga Ill inc ind intl jan jr jul jun kan kans ky
    La ltd mar Mass md mich minn Miss mo mon mont neb nev nov oct okla Ore Pa penn ph.d plc ppte
    pptes ppty pptys pte ptes pty ptys rd rt sep sept seq sq sr sys tel tenn Tex thu thurs tue
    tues univ va vt Wash wed wis wisc wyo
""")

# Abbreviations that keep their period unless it joins them to another word.
PLAIN = _entries("""
    adj adm adv alex assoc asst atty attys ave brig capt cf cie cmdr col comdr cpl dept det dr
    drs elec ens ft gen gov govs hon insp invt jos lieut lt maj messrs mfg mlle mme mr mrs ms
    msgr mt mtg natl pfc ph pres prof profs pvt rep reps rev sen sens sfc sgt spc st ste supt
    supts treas vs wm
""")

BEFORE_NUMBER = _entries("art ca fig figs no nos op pp prop")

# Abbreviations with one letter, at this position, that must be small.
SMALL_LETTER = {
    "ppte": 3,
    "pptes": 3,
    "ppty": 3,
    "pptys": 3,
    "pte": 2,
    "ptes": 2,
    "pty": 2,
    "ptys": 2,
    "mfg": 1,
    "mtg": 1,
}

# After "B." one of these shows that the period ends a sentence.
STARTERS = _entries("""
    A About According Additionally After An As At But Earlier He Her Here However If In It Last
    Many More Mr. Ms. Now Once One Other Our She Since So Some Such That The Their Then There
    These They This We What When While Yet You
""")

EXTENSIONS = _entries("""
    bat bmp c cgi class cpp dll doc docx exe gif gz h htm html jar java jpeg jpg mov mp3 pdf php
    pl png ppt ps py sql tar txt wav x xml zip
""")

# Words cut in two, after their third letter.
CONTRACTIONS = ("cannot", "gimme", "gonna", "gotta", "lemme", "wanna")

# Any other word of ASCII letters is one token, and a period after it is another.
SPECIAL = frozenset([*FIRM, *PLAIN, *BEFORE_NUMBER, *CONTRACTIONS, *"abcdefghijklmnopqrstuvwxyz"])
