"""Seeded damage to bytes, text and parsed documents."""

import copy
import json
import re

NUMBERS = [0, -1, 1, 2, 3, 0.5, -0.0, 1e-30, 1e-300, 1e4, 1e9, -1e9, 1e30, 1e308, 2**31, 2**63, -(2**63) - 1, 10**400]
NUMBERS += [float("nan"), float("inf")]
WHOLE = [0, -1, -2, 1, 5, 6, 7, 64, 1000, 10**6, 2**31, 2**53, 2**63, -(2**63) - 1, 10**400, 0.5, 1e308, float("nan")]
WORDS = ["", " ", "world", "table", "a\0b", "\ud800", "$x^$", '<b>"\\', "٣", "²", "x" * 5000, "..", "/", "a\nb", "*"]
VALUES = [*NUMBERS, *WORDS, None, True, [], {}, [[]], [None], {"": None}, [0, 0, 0], [0, 0, 0, 0], "1"]

_NUMBER = re.compile(rb"(?<![\w.])-?\d+\.?\d*(e-?\d+)?")
_WORD = re.compile(rb"[A-Za-z_]\w+")
_MARKS = [b'"', b"'", b",", b";", b"\t", b"\r", b"\n", b":", b"[", b"]", b"{", b"&a ", b"*a", b"!!set ", b"<<: ", b"#"]
_MARKS += [b"\0", b"\xff", b"\xef\xbb\xbf", b"!!binary ", b"!!timestamp ", b"!!int ", b"? ", b"- ", b"<", b"/", b" "]


def mutated_bytes(content, rng):
    at = rng.randrange(len(content) + 1)
    word = rng.choice([b"\0\0\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\xc0\x7f", rng.randbytes(1)])
    return rng.choice([content[:at], *[content[:at] + word + content[at + len(word) :]] * 4])


def mutated_text(content, rng):
    lines, numbers, words = content.splitlines(True), list(_NUMBER.finditer(content)), list(_WORD.finditer(content))
    choice = rng.random()
    if choice < 0.5 and numbers:
        found, value = rng.choice(numbers), _text(rng.choice(NUMBERS if choice < 0.42 else VALUES))
    elif choice < 0.68 and words:
        found, value = rng.choice(words), rng.choice([_text(rng.choice(VALUES)), rng.choice(words)[0]])
    elif choice < 0.8 and lines:
        lines[rng.randrange(len(lines))] = rng.choice([b"", rng.choice(lines), rng.choice(lines) * 2])
        return b"".join(lines)
    else:
        at = rng.randrange(len(content) + 1)
        return rng.choice([content[:at], *[content[:at] + rng.choice(_MARKS) + content[at + rng.randrange(2) :]] * 3])
    if rng.random() < 0.2:  # in every row alike, as by a script with a mistake
        return re.sub(rb"(?<![\w.])" + re.escape(found[0]) + rb"(?![\w.])", lambda _: value, content)
    return content[: found.start()] + value + content[found.end() :]


def mutated_value(document, rng):
    """Each key is as likely as another, however long the lists below it; a number more so, and a path less."""
    places, top = {}, [copy.deepcopy(document)]

    def gather(holder, key, trail):
        places.setdefault(trail, []).append((holder, key))
        inner = holder[key]
        for each in inner if isinstance(inner, dict) else range(len(inner)) if isinstance(inner, list) else ():
            gather(inner, each, (*trail, each if isinstance(inner, dict) or len(inner) < 5 else None))

    def weight(holder, key):
        value = holder[key]
        return 6 if isinstance(value, int | float) else 2 if isinstance(value, str) and value[:1] != "/" else 0.5

    gather(top, 0, ())
    holder, key = rng.choice(*rng.choices(list(places.values()), [weight(*each[0]) for each in places.values()]))
    value = holder[key]
    choice = rng.random()
    if choice < 0.08 and holder is not top:
        del holder[key]
    elif choice < 0.15 and isinstance(holder, list):
        holder.append(copy.deepcopy(value))
    elif choice < 0.85 and isinstance(value, int | float | str):
        holder[key] = rng.choice(WORDS if isinstance(value, str) else WHOLE if isinstance(value, int) else NUMBERS)
    else:
        holder[key] = copy.deepcopy(rng.choice(VALUES))
    return top[0]


def mutated_file(content, rng):
    if b"\0" in content:
        return mutated_bytes(content, rng)
    if content.startswith(b"{") and rng.random() < 0.75:
        try:
            return json.dumps(mutated_value(json.loads(content), rng)).encode()
        except ValueError:
            pass
    return mutated_text(content, rng)


def _text(value):
    return str(value).encode(errors="surrogatepass")
