"""Sentences reduced to what they say, and how two of them stand to each other.

The rule that keeps false alarms down: where each sentence has a word that the other lacks
("staging" and "production"), they are about different things.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from ..words import LETTER, folded
from . import lexicon

_LONGEST = 1000  # characters; what runs on beyond that is not a sentence
_SENTENCE_END = re.compile(
    r"(?<=[^\W\d][^\W\d][.!?])\s+|(?<=[\d)/`][.!?])\s+(?=[^\Wa-zа-я])|(?<=[。！？])"
)
_CLAUSE_END = re.compile(r"[;、]|,(?!\d)| [—–-] ")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
# A path, address, time or version stays whole. Chinese and Thai have no spaces, so each character
# is a term, in Thai with its vowels.
_LITERAL = rf"[~/]*{LETTER}+(?:(?:[.:@]|:?[/\\]+\.?){LETTER}+)+|[~/]+{LETTER}+"
_TERM = re.compile(
    rf"{_LITERAL}|[\u3041-\u309f]+|[\u30a1-\u30fa\u30fc]+|[\uac00-\ud7af]+|[\u3400-\u9fff]"
    r"|[\u0e40-\u0e44]?[\u0e01-\u0e2e][\u0e30-\u0e3a\u0e47-\u0e4e]*"
    rf"|(?:{LETTER}|[\u0300-\u036f\u0900-\u0dff])+[+#]*"
)
# "Server A" and "node-a" name something; the article does not.
_LETTER_NAME = re.compile(r"(?<=\w )[A-HJ-Z]\b(?![:'])|(?<=\w-)[a-zA-Z]\b")
_VAGUE = re.compile(lexicon.VAGUE.pattern, re.IGNORECASE)
_SPACED_WORD = re.compile(rf"{LETTER}+|[^\w\s-]")
_UNACCENTED = str.maketrans("áéíóúё", "aeiouе")
_TELLING = 4  # words that two sentences share, beside which a vague one says nothing
_MARKERS = (lexicon.ALWAYS, lexicon.NEGATION, lexicon.WITHOUT)


@dataclass(frozen=True)
class Statement:
    text: str
    heading: str = ""  # what it stands under, which is part of what it says
    follows: bool = False  # an earlier sentence on its line may be its subject

    @cached_property
    def folded(self) -> str:
        return fold(self.text[:_LONGEST])

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return (*_terms(self.heading[:_LONGEST]), *_terms(self.text[:_LONGEST]))

    @cached_property
    def content(self) -> frozenset[str]:
        return frozenset(self.terms) - lexicon.LIGHT

    @cached_property
    def negations(self) -> int:
        """1 for a ban or a denial, 2 for one with a way out."""
        return sum(bool(p.search(self.folded)) for p in (lexicon.NEGATION, lexicon.WITHOUT))

    @cached_property
    def denied(self) -> frozenset[str]:
        """The terms of its negated clauses."""
        return frozenset().union(*(clause.content for clause in self.clauses if clause.negations))

    @cached_property
    def affirms(self) -> bool:
        """A clause of it likes or uses something."""
        return any(not c.negations and lexicon.LIGHT & set(c.terms) for c in self.clauses)

    @cached_property
    def clauses(self) -> list["Statement"]:
        return [Statement(clause) for clause in _CLAUSE_END.split(self.normal)]

    @cached_property
    def conditional(self) -> bool:
        return bool(lexicon.CONDITION.search(self.folded))

    @cached_property
    def bygone(self) -> bool:
        return bool(lexicon.BYGONE.search(self.folded))

    @cached_property
    def gist(self) -> "Statement":
        """Itself without its vague words."""
        return Statement(_VAGUE.sub(" ", self.normal), self.heading)

    @cached_property
    def normal(self) -> str:
        return unicodedata.normalize("NFKC", self.text[:_LONGEST])

    @cached_property
    def bare(self) -> "Statement":
        return Statement(self.text) if self.heading else self

    @cached_property
    def openings(self) -> list["Statement"]:
        """Itself, and itself cut at each clause: "Never use X; use Y" opens with a ban."""
        cuts = [cut.start() for cut in _CLAUSE_END.finditer(self.normal)][:4]
        return [self, *(Statement(self.normal[:cut], self.heading) for cut in cuts)]


def fold(text: str) -> str:
    return lexicon.DISLIKE.sub(" not like ", folded(text))


def statements(text: str) -> Iterator[Statement]:
    heading = ""
    for line in map(str.strip, text.splitlines()):
        if line.startswith("#") or line.rstrip("*").endswith((":", "：")):
            heading = line
        elif line:
            for number, part in enumerate(filter(None, _SENTENCE_END.split(_BULLET.sub("", line)))):
                if not (number and lexicon.PRONOUN.match(fold(part))):
                    yield Statement(part.strip(), heading, bool(number))


def weight(terms: frozenset[str]) -> float:
    """In words. A Chinese character is about half of one, and a Thai one a third."""
    return sum(0.5 if _is_chinese(term) else 1 / 3 if _is_thai(term) else 1 for term in terms)


def _is_chinese(term: str) -> bool:
    return "\u3400" <= term[0] <= "\u9fff"


def _is_thai(term: str) -> bool:
    return "\u0e00" <= term[0] <= "\u0e7f"


def repeats(a: Statement, b: Statement) -> bool:
    """One says what the other says, and at most a little more."""
    if _differ_in_vague_words(a, b):
        a, b = a.gist, b.gist
    small, large = sorted((a.content, b.content), key=len)
    # With a shared number, path or address, fewer words are enough.
    anchored = any(not (term.isalpha() or _is_thai(term)) for term in small)
    if (
        not small
        or not small <= large
        or weight(small) < (0.6 if anchored else 0.7) * weight(large)
    ):
        return False
    if weight(small) < (2 if anchored or small == large else 3):
        return a.folded == b.folded
    if (a.negations, a.conditional) != (b.negations, b.conditional):
        return False
    same_denial = a.denied <= b.denied or b.denied <= a.denied
    return same_denial and not _swapped(a, b) and not _narrowed(a, b)


def _differ_in_vague_words(a: Statement, b: Statement) -> bool:
    if a.gist.content != b.gist.content or weight(a.content & b.content) < _TELLING:
        return False
    # One word exchanged in an otherwise equal sentence was exchanged on purpose.
    is_exchange = a.gist.terms == b.gist.terms and a.content - b.content and b.content - a.content
    return not is_exchange


def contradicts(a: Statement, b: Statement) -> bool:
    if a.content.isdisjoint(b.content) or a.conditional != b.conditional:
        return False
    if a.conditional:
        compare = all(lexicon.COMPARISON.search(s.folded) for s in (a, b))
        if compare and a.negations == b.negations and _swapped(a, b):
            return True
        return a.content == b.content and _denies(a, b)
    if a.negations == b.negations == 0:
        return _other_value(a, b)
    return any(_denies(x, y) for x in _instructions(a) for y in _instructions(b))


def _instructions(whole: Statement) -> list[Statement]:
    """What follows an opening clause must be another instruction, and not the scope of this one."""
    return [
        opening
        for opening in whole.openings
        if opening is whole or opening.negations or "use" in whole.terms[len(opening.terms) :]
    ]


def forbids(rule: Statement, order: Statement) -> bool:
    """A flat ban, every word of which is in a clause of the order."""
    bans = [s for s in rule.openings if lexicon.NEGATION.search(s.folded) and s.negations == 1]
    if rule.conditional or order.negations:
        return False
    return any(len(set(ban.terms)) > 1 and set(ban.terms) <= set(order.terms) for ban in bans)


def _denies(a: Statement, b: Statement) -> bool:
    if {a.negations, b.negations} != {0, 1}:
        return False
    yes, no = sorted((a, b), key=lambda statement: statement.negations)
    if no.affirms:  # "Prefers X, not Y"
        return False
    if yes.bygone and not no.bygone:
        return False
    if "like" in yes.terms and _denier(no) and lexicon.LIGHT.isdisjoint(no.terms):
        return False  # one may want what one does not have
    if yes.content == no.content:
        return bool(yes.content) and len(no.terms) > 1
    # One of them names the user: "Sam likes X" and "Does not like X".
    if any(x.terms[1:] == y.terms and y.terms[:1] == ("like",) for x, y in ((a, b), (b, a))):
        return True
    if _denier(no):
        return no.content < yes.content and _same_doer(yes, no) and not _runs_on(yes, no)
    # A general ban covers a particular order: "never post to X" and "post the notes to X".
    rest = iter(yes.terms)
    within = len(no.terms) > 1 and all(term in rest for term in no.terms)
    if not (within and no.content and yes.terms[0] == no.terms[0]):
        return False
    return yes.terms[: len(no.terms)] == no.terms or len(yes.terms) - len(no.terms) <= 2


def _denier(no: Statement) -> tuple[str, ...]:
    """The terms before its negation. A ban has none."""
    return tuple(_terms(lexicon.NEGATION.split(no.folded, maxsplit=1)[0]))


def _same_doer(yes: Statement, no: Statement) -> bool:
    """Whether both speak of one subject: "the shop", and not "the shop's blog"."""
    if len(no.content) < 2:
        return False
    topic, *rest = lexicon.TOPIC.split(yes.folded, maxsplit=1)
    if rest:
        return set(_terms(topic)) <= no.content and yes.terms[0] == no.terms[0]
    verb = next((term for term in yes.terms if term in lexicon.LIGHT), None)
    if verb and verb in no.terms:
        subject = yes.terms[: yes.terms.index(verb)]
        if lexicon.PURPOSE.match(yes.folded):  # "For builds the project uses"
            subject = subject[-1:]
        return set(subject) <= no.content
    if "use" in no.terms and (relies := lexicon.RELIES.search(yes.folded)):
        return set(_terms(yes.folded[: relies.start()])) <= no.content
    return yes.terms[: len(no.terms)] == no.terms


def _runs_on(yes: Statement, no: Statement) -> bool:
    """What is denied only begins a longer name: "meat", and "meat substitutes"."""
    words = [Statement(word).content for word in _SPACED_WORD.findall(yes.folded)]
    return any(word == {no.terms[-1]} and after - no.content for word, after in pairwise(words))


def _other_value(a: Statement, b: Statement) -> bool:
    """The same thing, given two values."""
    differing = a.content ^ b.content
    if differing in lexicon.OPPOSITES and len(set(a.terms) & set(b.terms)) > 1:
        return a.content - b.content != differing != b.content - a.content
    if a.heading != b.heading or not (a.content - b.content and b.content - a.content):
        return False
    named = _subject(a)
    subject = frozenset(_terms(named))
    if not subject or subject != frozenset(_terms(_subject(b))):
        return False
    if len(differing) == 2 and all(term[0].isdigit() for term in differing):
        return weight(a.content & b.content) >= 2
    short = all(weight(s.content - subject) <= 2 for s in (a, b))
    values_differ = not (a.content & b.content) - subject or len(differing) == 2
    return short and values_differ and bool(lexicon.SINGLE.search(named)) and _alike(a, b)


def _subject(statement: Statement) -> str:
    """What stands before its "is", or nothing if it has none."""
    before, *after = lexicon.COPULA.split(statement.folded, maxsplit=1)
    return before if after else ""


def _alike(a: Statement, b: Statement) -> bool:
    """Both values are names: "vim" and "emacs", not "vim" and "slow to start"."""
    return weight(a.content - b.content) == weight(b.content - a.content)


def _swapped(a: Statement, b: Statement) -> bool:
    """Two terms trade places around a fixed one: "Ann reports to Bob"."""
    if len(a.terms) != len(b.terms):
        return False
    moved = [i for i, (x, y) in enumerate(zip(a.terms, b.terms, strict=True)) if x != y]
    if len(moved) != 2 or sorted(a.terms) != sorted(b.terms):
        return False
    return moved[1] - moved[0] > 1 or all(lexicon.DIRECTION.search(s.folded) for s in (a, b))


def _narrowed(a: Statement, b: Statement) -> bool:
    """The longer one adds a word such as "old" or "test", and so means something else."""
    if a.content == b.content:
        return False
    if len({len(set(lexicon.QUALIFIER.findall(s.folded))) for s in (a, b)}) > 1:
        return True
    short, long = sorted((a, b), key=lambda statement: len(statement.content))
    added = {term for term in long.gist.content - short.content if not term[0].isdigit()}
    added -= _asides(long, short.content)
    if any(map(_is_thai, added)):
        return True
    figures = [term for term in long.terms if term[0].isdigit() and term in short.content]
    if len(figures) == 1:  # any further word may name another setting with the same value
        return bool(added)
    if figures:
        return not added.isdisjoint(long.terms[: long.terms.index(figures[0])])
    # The same sentence with a word put in: "the gateway log" and "the gateway error log".
    is_copy = tuple(term for term in long.terms if term not in added) == short.terms
    return is_copy and not added.isdisjoint(long.terms[1:-1])


def _asides(long: Statement, shared: frozenset[str]) -> set[str]:
    """The terms that it adds as the means to the same end: "by email"."""
    later = [frozenset(_terms(part)) for part in lexicon.MEANS.split(long.folded)[1:]]
    return {term for terms in later if terms.isdisjoint(shared) for term in terms}


def _terms(text: str) -> Iterator[str]:
    text = fold(_LETTER_NAME.sub(r"\g<0>_", unicodedata.normalize("NFKC", text)))
    if lexicon.NEGATION.search(text):
        text = lexicon.ANY_MORE.sub(" ", text)
    for number, part in enumerate(re.split(f"({_LITERAL})", text)):
        if number % 2:
            yield part
            continue
        part = lexicon.COMPOUND.sub(" ", part)
        for marker in _MARKERS:
            part = marker.sub(" ", part)
        for term, spellings in lexicon.SYNONYMS.items():
            part = spellings.sub(f" {term} ", part)
        for word in _TERM.findall(lexicon.UNSPACED_FILLER.sub(" ", part)):
            if "\u3041" <= word[0] <= "\u309f":
                word = lexicon.KANA_GRAMMAR.sub("", word)
                if len(word) > 1:
                    yield word
            elif word not in lexicon.FILLER:
                yield word if word in lexicon.SYNONYMS else _stem(word)


def _stem(word: str) -> str:
    word = word.translate(_UNACCENTED)
    for _ in range(4):
        word = lexicon.ENDING.sub("", word)
    return word
