"""Telling "all is well" in new words from a report whose figures or items are the news."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from ..words import CJK, LETTER, THAI, folded, pattern

_ALL_CLEAR = pattern(
    r"""(?:all|everything|things)_(?:\w+_){0,4}(?:well|good|fine|ok|okay|normal(?:ly)?|quiet|clear|green|up)
    healthy nominal operational looks?_(?:good|fine) checks?_passed unchanged
    is_(?:fine|ok) still_(?:fine|good) no_(?:trouble|errors?) without_(?:errors?|problems?)
    nothing_(?:new|to|is_wrong|needs|unusual|has_changed|changed)
    no_(?:new|news|changes?|issues?|problems?|action|alerts?|incidents?|updates?|anomalies)
    in_ordnung alles_(?:\w+_){0,2}(?:gut|ok|bestens|ruhig|normal) stabil unverändert einwandfrei
    nichts_(?:neues|zu) kein\w?_(?:neu|fehler|problem|auffällig|änderung|handlungs|störung)\w*
    в_порядке в_норме нормально штатно исправн\w+ стабильно вс[её]_хорошо без_изменений
    ничего_нового (?:проблем|сбоев|новостей|изменений)_не\w? не_требуется
    tod[oa]s?_(?:\w+_){0,3}(?:bien|orden|correct\w+|normal\w*|tranquilo) nada_(?:nuevo|que)
    sin_(?:novedad|problema|cambio|incidencia)\w* no_hay_(?:\w+_)?(?:nuev|problema|novedad)\w*
    tout_(?:\w+_){0,2}(?:bien|normal\w*|ordre) rien_(?:à|de) aucun_problème
    tudo_(?:\w+_)?(?:bem|certo|normal) sem_(?:novidades|problemas) tutto_(?:bene|ok|a_posto)""",
    r"""正常 安好 平稳 不用(?:处理|担心) 良好 健康 检查通过
    [无没]有?(?:发现)?(?:任何)?(?:异常|问题|新|变化) 无需
    (?:問題|異常|変化|変更|新着|事項)[はも]?(?:ありません|なし) 順調 対応は?不要
    정상 (?:이상|문제)\s?없 ปกติ เรียบร้อย ไม่(?:พบ|มี)(?:ปัญหา|อะไร)""",
)
_ALARM = pattern(
    r"""(?<!no_)warning critical urgent unhealthy degraded (?:is|are|went)_down but however except
    (?:not|nicht|не|no_está)_(?:ok|healthy|normal\w*|operational|in_ordnung|stabil|в_порядке|bien)
    aber jedoch warnung achtung но однако внимание pero excepto mais""",
    "不正常 不健康 但 不过 (?<![无有])警告 ただし しかし 하지만 ไม่ปกติ (?<!ความ)ผิดปกติ แต่(?!อย่างใด)",
)
# Tools mostly print English, whatever language the answer is in.
_SOUND = pattern(
    r"""ok (?<=[:=]_)up (?<=is_)up up(?=_\d) up.to.date healthy pass(?:ed)? active running
    online valid
    (?:http\S*|status|code)\W+200 (?:0|no)_(?:new|errors?|changes|updates|failed|unread)""",
    r"正常 \A\W*\Z",
)
_UNSOUND = pattern(
    r"down unhealthy (?<!\b0_)(?<!no_)"
    r"(?:critical|degraded|warn(?:ings?)?|refused|errors?|fail(?:ed)?)"
    r"(?!\W+(?:0|null|none|false))"
)
# What a machine's routine figures are of.
_VITALS = pattern(
    r"""load uptime cpu mem(?:ory)? ram swap disk latency ping \d+_?(?:ms|[mg]i?b) response_time
    queue connections temp(?:erature)? cert(?:ificate)? backup checked scanned took auslastung
    нагрузка диск\w* carga disco""",
    "负载 磁盘 内存 使用率 延迟 負荷 ディスク メモリ โหลด ดิสก์",
)

_DATE_WORD = pattern(
    "mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec am pm days?"
)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dt?|\d\d?:\d\d(?::\d\d)?")
_FIGURE = re.compile(r"(?<![a-z\d])[a-z]*\d[a-z\d]*(?:[.,]\d+)*")
_WORD = re.compile(rf"{LETTER}+|(?=([{CJK}{THAI}]{{2}}))")
_SENTENCE_END = re.compile(r"[.!?] |[。\n]")

_FEWEST = 3
_RECURS = 0.15  # a word in this share of the answers is one of the job's own
_FAMILIAR, _HALF_FAMILIAR = 0.85, 0.5  # shares of an answer's words
_STATUS = 600  # characters of tool results; beyond that, an "ok" in them says little
_LITTLE = 200  # characters of tool results, too few to pick a new item from on each run


class Check:
    """One run: its answer, and what its tools and its script showed it."""

    def __init__(self, said: str, saw: str, used_tools: bool) -> None:
        self.said, self.saw, self.used_tools = folded(said), folded(saw), used_tools

    @cached_property
    def words(self) -> frozenset[str]:
        return _words(self.said)

    @cached_property
    def figures(self) -> tuple[str, ...]:
        return tuple(_FIGURE.findall(_MOMENT.sub("", self.said)))

    @cached_property
    def outline(self) -> str:
        """What it saw, less dates and figures. A count of 0 differs from any other."""
        undated = _DATE_WORD.sub("", _MOMENT.sub("", self.saw))
        return " ".join(_FIGURE.sub(lambda m: "0" if m[0] == "0" else "#", undated).split())

    @property
    def saw_health(self) -> bool:
        is_status = self.used_tools and len(self.saw) <= _STATUS
        return is_status and bool(_SOUND.search(self.saw)) and not _UNSOUND.search(self.saw)


class Habit:
    """What a job's runs usually see and say."""

    def __init__(self, checks: Sequence[Check]) -> None:
        half, often = len(checks) / 2, max(2, _RECURS * len(checks))
        self._own_words = _recurring((w for check in checks for w in check.words), often)
        self._seen_words = _recurring((w for c in checks for w in _words(c.outline)), half)
        self._fixed_figures = _recurring((f for c in checks for f in set(c.figures)), half)
        self._outlines = _recurring((check.outline for check in checks), max(_FEWEST, half))
        self._sights = _recurring((check.saw for check in checks), max(_FEWEST, half))

    def is_all_clear(self, check: Check) -> bool:
        if _ALARM.search(check.said) or self._passes_on_news(check):
            return False
        familiar = len(check.words & self._own_words) / (len(check.words) or 1)
        is_steady = check.used_tools and check.outline in self._outlines
        new_figures = set(check.figures) - self._fixed_figures
        if new_figures and not _are_incidental(new_figures, check):
            return False
        if _ALL_CLEAR.search(check.said):
            return is_steady or familiar >= _FAMILIAR
        if is_steady and check.saw_health:
            return True
        saw_nothing_new = check.saw in self._sights and len(check.saw) <= _LITTLE
        return is_steady and saw_nothing_new and familiar >= _HALF_FAMILIAR

    def _passes_on_news(self, check: Check) -> bool:
        if check.outline in self._outlines:
            return False
        return len(check.words & _words(check.outline) - self._seen_words) > 1


def _are_incidental(figures: set[str], check: Check) -> bool:
    """As the load is beside "all is well", and a day's sales are not."""
    sentences = _SENTENCE_END.split(check.said)
    assurances = sum(bool(_ALL_CLEAR.search(sentence)) for sentence in sentences)
    if not (assurances or check.saw_health):
        return False
    if _ALL_CLEAR.search(sentences[0]) and (assurances > 1 or check.saw_health):
        return True
    vital = " ".join(filter(_VITALS.search, [*sentences, *check.saw.splitlines()]))
    return figures <= set(_FIGURE.findall(vital))


def _words(text: str) -> frozenset[str]:
    """In a script without spaces, each pair of characters stands for a word."""
    return frozenset(match[1] or match[0] for match in _WORD.finditer(_FIGURE.sub(" ", text)))


def _recurring(values: Iterable[str], times: float) -> frozenset[str]:
    return frozenset(value for value, count in Counter(values).items() if count >= times)
