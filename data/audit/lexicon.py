"""The words that memory entries are compared by.

English, German, Russian, Chinese and Japanese are covered best, then French and Spanish. In any
other language every word counts as content, so only close rewordings are found.
"""

import re

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"


def pattern(words: str, unspaced: str = "") -> re.Pattern[str]:
    """Any of `words` standing alone, or of `unspaced` anywhere. Each is a regex; `_` is a space."""
    letter = rf"[^\W{CJK}]"
    spaced = "|".join(words.split()).replace("_", " ")
    choices = [f"(?<!{letter})(?:{spaced})(?!{letter})", *unspaced.split()]
    return re.compile("|".join(choices))


NEGATION = pattern(
    r"""no_longer stop(?=_using) never not no none cannot \w+n't dont avoids? forbidden banned
    nicht nie niemals kein\w{0,2} vermeide\w{0,2} verboten не нет никогда нельзя избега\w+
    запрещ\w+ jamais pas ne aucune? nunca jamás não non mai niet nooit geen inte aldrig ikke
    nigdy ніколи asla değil không tidak jangan नहीं मत لا""",
    """(?:永远|绝对|千万|从来|绝|从|决)?不(?![同错少过断仅但久管论])(?:要|得|能|可以|可|准|再|允许|应该|应|会)?
    没有? (?<![特分区类级识性个告差])别(?![名人的]) 禁止 严禁 切?勿 避免 避け
    (?<![少危])(?<!なら)ない ません ずに [るう]な$ 않 마세요 금지 없""",
)
DISLIKE = pattern("dislikes? hates?", "讨厌 嫌い")
# It negates one word, and so lifts a ban: "never push without asking".
WITHOUT = pattern("without ohne без sans sin sem senza zonder", "未经 无需 无(?![线论]) なし 無し")
# Two statements are compared only if both or neither have such a condition.
CONDITION = pattern(
    """if unless except only when whenever until instead_of rather over than falls wenn außer ausser
    nur statt anstatt lieber если когда кроме только вместо si sauf seulement excepto solo""",
    "如果 除非 除了 只有? 仅 而非 场合 場合 のみ だけ 以外 代わり より",
)
COMPARISON = pattern("over instead rather than statt anstatt lieber вместо", "而非 より")
# The order of the words around these matters.
DIRECTION = pattern("from into von nach из", "从 到 から")
# One of these makes a longer sentence mean another thing, not the same thing in more detail.
QUALIFIER = pattern(
    r"""old new former previous second other backup replica test staging local legacy before after
    off down aus too alte\w? neue\w? zweite\w? стар\w\w нов\w\w тестов\w+ wife husband partner
    son daughter sister brother mother father""",
    "旧 备用 测试 父母 テスト",
)
ALWAYS = pattern(
    "always immer stets всегда toujours siempre",
    "一定要? 总是 始终 一律 务必 必须 一直 常に 必ず いつも 絶対に? 決して",
)
COPULA = re.compile(pattern("is are ist sind est es это", "是 为 は").pattern + r"|[:=—] ")
PRONOUN = pattern(
    "it its they their he she his her this er sie ihr\\w* sein\\w* он она оно его её",
    "它 他 她 それ",
)
# What a thing has only one of.
SINGLE = pattern(
    r"""default preferred primary favou?rite time_?zone standard\w+ bevorzugt\w* zeitzone
    lieblings\w+ по_умолчанию часовой_пояс основн\w+""",
    "默认 首选 时区 デフォルト 既定 タイムゾーン",
)

# Ways to say one thing, by the term that stands for them. The first that matches is taken.
SYNONYMS = {
    "like": pattern(
        r"""prefers? preferred preference likes? liked loves? wants? favou?rite enjoys?
        bevorzug\w+ mag möchte will wünscht предпочита\w+ любит нрав\w+ хочет préfère aime
        prefiere gustan?""",
        "喜欢 偏好 偏爱 喜爱 希望 倾向于? 好[みむきん]",
    ),
    "use": pattern(
        r"""uses? used using mention suggest recommend verwende\w* (?:be)?nutz[et]\w?
        использ\w+ utilise[rz]? usa usar utiliza""",
        "使用 采用 利用 (?<![费应信作通备专常启禁可])用(?![户于例]) 使",
    ),
    "brief": pattern(
        r"short brief concise terse succinct kurz\w{0,2} knapp\w{0,2} коротк\w+ кратк\w+"
        r" courtes? brèves? cortas? breves?",
        "简短 简洁 簡潔 短",
    ),
    "lengthy": pattern(
        r"long detailed verbose thorough ausführlich\w* lange[nr]? подробн\w+ длинн\w+",
        "详细 詳[細し]",
    ),
    "answer": pattern(
        r"answers? repl(?:y|ies) responses? respond antwort\w* ответ\w{0,3} отвеча\w+"
        " réponses? respuestas?",
        "回答 回复 答复 返答 返信",
    ),
    "database": pattern(r"db databases? datenbank(?:en)? бд баз\w_данных", "数据库 データベース"),
    "send": pattern(r"sends? sent (?:ver)?sende\w? verschick\w+ gesendet отправ\w+", "发送 送信"),
    "2": pattern("two zwei два две", "两"),
    "3": pattern("three drei три"),
    "postgres": pattern("postgres postgresql"),
    "production": pattern("prod production"),
    "repository": pattern("repos? repositor(?:y|ies)"),
    "emoji": pattern("emojis? эмодзи смайл\\w*", "表情符号 絵文字"),
    "daily": pattern(
        "daily (?:every|each)_day täglich jeden_tag ежедневно каждый_день", "每天 每日 毎日"
    ),
    "nightly": pattern(
        "nightly (?:every|each)_night nächtlich\\w* jede_nacht каждую_ночь", "每晚 毎晩"
    ),
    "enabled": pattern("enabled aktiviert включ[её]н\\w?", "启用 有効"),
    "disabled": pattern("disabled deaktiviert (?:вы|от)ключ[её]н\\w?", "禁用 無効"),
}
# Terms that tell two statements apart only when one of them is negated.
LIGHT = frozenset({"like", "use"})
OPPOSITES = [
    {"brief", "lengthy"},
    {"enabled", "disabled"},
    {"dark", "ligh"},  # as stems
    {"tab", "spac"},
    {"metric", "imperial"},
]

_FILLER = """
    a an the is are be am has have do does of in on at to for with by as and or that which this
    it its their his her our my your we you i please should must shall can will s each every all
    any user users user's also very really runs run running listens listening lives live located
    stored kept sits resides found hosted goes go out happen happens takes place set keep keeps
    give via under inside there get gets he she name named called currently now reachable
    available accessible exposed served saved placed done made due submitted performed executed
    scheduled starts path folder directory instead anything fine okay ok allowed usually
    generally retention retained been was were would need needs require requires required one
    der die das den dem des ein eine einen einem einer ist sind wird werden hat haben und oder
    im auf um zu zum zur für mit von vom bei bitte soll sollen muss müssen darf läuft laufen
    lauscht liegt liegen befindet sich unter nutzer benutzer nutzers benutzers findet finden
    erreichbar hört horcht gespeichert abgelegt ausgeführt ausführen durchgeführt statt steht
    pfad verzeichnis ordner heißt auch sondern aktuell erfolgt erfolgen jeden jede jedes er sie
    es и в во на с со по для к у о из это есть является работает слушает находится лежит
    хранится пользователь пользователя пользователю нужно надо следует должен пожалуйста каждый
    каждую должны должна быть путь папке выполняется выполняются делаем делается делать
    запускается проходит проходят расположен расположена доступен доступна хранятся лежат
    находятся зовут а le la les l un une de du d et est sont sur pour avec dans à au aux tourne
    écoute utilisateur el los las una del y en con para por son está están usuario corre escucha
    o é na em com da roda escuta escutando il di è sulla gira het een op van draait
"""
FILLER = frozenset(_FILLER.split())
UNSPACED_FILLER = re.compile(
    "用户|运行|执行|监听|位于|存放|存储|保存|放在|进行|目录下?|文件夹|路径|环境|一[名个位]|居(?=住)|请|可以|"
    "应该|需要|(?<![重主纪摘])要|上(?![海午周传个次游线])|中(?![文国午心])|[的是在了为和与及都于里把来个每]|"
    "ユーザー?|稼働|動作|動|実行|実施|行[ういわっ]|待ち受け|待機|お願い|置|環境|番"
)
# The last part of a German compound, which is as often written after a hyphen.
COMPOUND = re.compile(r"(?<=[a-zäöü]{3})(?=(?:datenbank|server|passwort|umgebung|system)\b)")
KANA_GRAMMAR = re.compile(
    "ください|について|として|しています|ています|され[てる]?|します|である|あります|です|ます|する|"
    "して|こと|から|まで|れる|れて|いる|ある|って|[はがをにでとのへもやなしてたるわうい]"
)
ENDING = re.compile(
    r"(?<=[^\Wа-яё]{4})(?:ment|ung|ing|ed|en|er|em|ly|[eistny])$|(?<=^[a-z]{3})s$"
    r"|(?<=[а-яё]{3})(?:ся|ть|ами|ями|ого|его|ому|ов|ев|ах|ях|ых|их|[ауеиюяоыё]т|[аяоеыи]м|[аяоеыиуюйьё])$"
    r"|(?<=[\uac00-\ud7af]{2})(?:입니다|합니다|한다|이다|에서|으로|[은는이가을를에의])$"
)
