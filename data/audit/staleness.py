"""Memory that time overtakes, and memory that must never be proposed for removal."""

import re
from collections.abc import Collection

from ..words import pattern
from .sentences import fold

_DONE = pattern(
    r"""done completed? finished fixed resolved shipped merged closed migrated released
    erledigt abgeschlossen behoben gemergt ausgeliefert migriert fertig
    готово сделано выполнен\w? заверш[её]н\w? исправлен\w? закрыт\w? влит\w? смерж\w+
    terminé résolu hecho completado resuelto""",
    "已经?(?:完成|修复|解决|合并|上线|发布|关闭) 完成了? 完了"
    " (?:対応|修正|解決|マージ|リリース)済み 완료",
)
_LABEL = re.compile(
    rf"^\W*(?:{_DONE.pattern})\s*(?:[:\]】(—–]|- |(?:on |am )?\d)|^\W*(?:✅|☑|\[x\])"
)
_PAST = pattern(
    r"""(?:was|were|has_been|have_been|is_now)_(?:completed|finished|fixed|resolved|shipped|done)
    (?:was|were|has_been)_(?:merged|successfully) is_(?:complete|finished)\W*$
    ^(?:finished|completed|shipped|resolved|fixed|merged)_(?:the|a|an|all|\w+ing)
    wurden?_.{0,60}(?:behoben|abgeschlossen|erledigt|gemergt)
    был\w?_(?:исправлен|заверш[её]н|выполнен)\w?""",
    "已经?(?:完成|修复|解决|合并) (?:完了|修正|解決)(?:しました|した|済み)",
)
_EVENT = re.compile(
    r"\d{4}[-/年]\d\d?|\d\d?\.\d\d?\.\d{4}|#\d+|\b(?:pr|issue|ticket) \d+|"
    "yesterday|last week|gestern|вчера|昨"
)
_AHEAD = pattern(
    "will be is are by due not yet bis wird nicht noch не будет до", "将 前 未 予定 まで"
)
_NOW = pattern(
    r"""currently right_now at_the_moment as_of so_far today this_week remaining
    aktuell derzeit zurzeit momentan bisher сейчас на_данный_момент осталось actuellement
    actualmente""",
    "目前 当前 现在 截至 还剩 現在 現時点 残り 현재",
)
_PENDING = (
    r"open failing unread pending unresolved outstanding offene\w? fehlschlagende\w? ungelesene\w?"
    r" открыт\w+ падающ\w+ непрочитанн\w+"
)
_COUNTED = pattern(
    r"""issues? tickets? bugs? tests? prs pull_requests tasks? todos? e-?mails messages followers
    subscribers stars users customers commits posts sessions errors warnings items orders
    aufgaben fehler nutzer kunden задач\w* тест\w* ошиб\w+ тикет\w* баг\w* подписчик\w* problèmes
    incidencias""",
    "问题 工单 测试 任务 缺陷 粉丝 課題 テスト チケット タスク バグ 이슈",
)
_BACKLOG = pattern(rf"[\d,.]+k?_(?:{'|'.join(_PENDING.split())}|followers|subscribers)")
_TALLY = re.compile(r"(?<![\w.:#-])\d[\d,]*k? [^\W\d]|\d ?[个條条件項项개]")
# A lesson or a rule outlives the event that taught it.
_RULE = pattern(
    r"""always never must should don't do_not when whenever if once until use uses because so means
    since requires? needs? at_most at_least more_than up_to max\w* limit\w* every each per
    immer nie niemals muss soll\w* wenn falls weil seit\w* höchstens maximal всегда никогда если
    когда нужно теперь максимум""",
    "必须 总是 不要 如果 之后 后[，,再] 最多 每 因为 必ず 常に 場合 たら 最大 以降",
)
_NEVER_REMOVE = [
    re.compile(r"(?<![\w/])(?:~[/\\]|/[\w.-]+/|[a-z]:\\|\$home|%\w+%)|vault|obsidian"),
    re.compile(r"(?<![0-9a-z])[0-9a-f]{12}(?![0-9a-z])"),  # a job id
    pattern(
        r"""cron job_id models? modell\w* модел\w+ llm provider claude opus sonnet haiku gpt\S*
        gemini llama\S* qwen\S* deepseek ollama openrouter
        wife husband partner spouse kids? child(?:ren)? sons? daughters? family household dogs?
        cats? pets? mother father mom dad married birthday allerg\w+ frau ehe\w+ kind(?:er)?
        sohn tochter familie haushalt hunde? katzen? жен[аеуы] муж\w? дет\w+ сын\w? доч\w+ семь\w+
        prefers? likes wants tone bevorzugt möchte предпочита\w+
        (?:sub-?)?agent\w* orchestrator reports_to delegates? агент\w*""",
        "模型 モデル 妻 丈夫 孩子 儿子 女儿 家人 家庭 家族 息子 娘 子供 [猫狗犬]"
        " 喜欢 偏好 好[みむ] 代理 智能体 エージェント",
    ),
]


def is_protected(text: str, job_ids: Collection[str]) -> bool:
    """Paths, model config, household facts, preferences, agent hierarchy and job ids."""
    text = fold(text)
    return any(kind.search(text) for kind in _NEVER_REMOVE) or any(
        len(id) > 3 and id.lower() in text for id in job_ids
    )


def why_stale(line: str) -> str | None:
    text = fold(line[:2000]).strip()
    if _RULE.search(text):
        return None
    if _LABEL.search(text) or _PAST.search(text) or (_DONE.search(text) and _is_dated(text)):
        return "a finished task"
    if _COUNTED.search(text) and (
        _BACKLOG.search(text) or (_NOW.search(text) and _TALLY.search(text))
    ):
        return "a count that changes"
    return None


def _is_dated(text: str) -> bool:
    """Tied to a day or a ticket, and not to one that is still to come."""
    return bool(_EVENT.search(text)) and not _AHEAD.search(text)
